import csv
import gzip
import io
import json
from datetime import UTC, datetime
from random import Random

import pytest

from tamiz.errors import TamizError
from tamiz.ingest.dates import DateOrder
from tamiz.ingest.files import read_rows
from tamiz.ingest.messages import Message, parse, to_message
from tamiz.ingest.payloads import to_payloads

WHEN = datetime(2026, 3, 25, 14, 30, tzinfo=UTC)
CLEAN = [
    Message("1", "ann", "hola, ¿qué tal?", None, WHEN),
    Message("2", "bo", 'say "hi"\nnow', None, WHEN),
]


def table(
    separator=",", header=("id", "user_id", "text", "created_at"), when="2026-03-25T14:30:00Z"
):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(
        [header, *([m.id, m.user_id, m.text, when] for m in CLEAN)]
    )
    return out.getvalue()


@pytest.fixture
def payloads(tmp_path):
    def read(content, name="file.csv", order=None, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(to_payloads(read_rows(tmp_path / name, **options), order, lambda note: None))

    return read


def decoded(found):
    return [to_message(parse(payload.value), datetime.now(UTC)) for payload in found]


JSONL = "".join(
    json.dumps(
        {"ID": int(m.id), "User_Id": m.user_id, "Text": m.text, "created_at": WHEN.timestamp()}
    )
    + "\r\n\r\n"
    for m in CLEAN
)
SAVED = {
    "clean.csv": table(),
    "semicolons.CSV": table(";"),
    "tabs.tsv": table("\t"),
    "tabs.txt": table("\t"),
    "floats.csv": table().replace("\n1,", "\n1.0,"),
    "mark.csv": "\ufeff" + table(),
    "case.csv": table(header=("ID", "User ID", " TEXT ", "Created At")),
    "aliases.csv": table(header=("Message ID", "Author", "Comment", "Date")),
    "titled.csv": "sep=,\nComments export,,,\n\nText\n" + table() + ",,,\n\n",
    "zipped.csv.gz": gzip.compress(table().encode()),
    "lines.jsonl": "\ufeff" + JSONL,
    "no-suffix": gzip.compress(JSONL.encode()),
    **{
        f"date{number}.csv": table(when=when)
        for number, when in enumerate(
            [
                *("25/03/2026 14:30", "3/25/26 2:30 PM", "25.03.2026 14:30:00", "2026/03/25 14:30"),
                *("25 Mar 2026 15:30 +0100", "2026年3月25日 14:30", "2026. 3. 25. 오후 2:30"),
                *("1774449000", "46106.6041666667", "2026-03-25 14:30:00 UTC"),
            ]
        )
    },
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_files_messages(name, payloads):
    assert decoded(payloads(SAVED[name], name)) == CLEAN


def test_a_date_that_reads_two_ways_needs_the_option(payloads):
    content = table(when="01/02/2026")
    with pytest.raises(TamizError, match=r"line 2: 01/02/2026 .* --date-order"):
        payloads(content)
    months = [decoded(payloads(content, order=order))[0].created_at.month for order in DateOrder]
    assert months == [2, 1]


def test_plain_lines_get_ids_that_are_the_same_on_every_run(payloads):
    first, again = (
        decoded(payloads('ok, text\n\n{braces}\n"same"\n"same"', "chat.txt")) for _ in range(2)
    )
    assert [message.text for message in first] == ["ok, text", "{braces}", '"same"', '"same"']
    assert first == again
    assert len({message.id for message in first}) == 4


def test_a_bad_row_costs_only_itself(payloads):
    found = payloads(
        b'id,user_id,text\n1,a,"open quote\n2,a,fine\n'
        b'3,a,one,two\n4,a,caf\xe9\n5\n6,a,"last, one"\n'
    )
    assert [(payload.line, bool(payload.problem)) for payload in found] == [
        *((2, False), (3, False), (4, True), (5, True), (6, True), (7, False))
    ]
    assert decoded(found[:1] + found[-1:]) == [
        Message("1", "a", '"open quote'),
        Message("6", "a", "last, one"),
    ]


def test_another_encoding_is_refused_until_it_is_named(payloads):
    content = table().encode("utf-16")
    with pytest.raises(TamizError, match="--encoding"):
        payloads(content)
    assert decoded(payloads(content, encoding="utf-16")) == CLEAN


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,words\n1,hi\n", "no column named text"),
        ("a.csv", "Text,TEXT \nhi,ho\n", "two text columns"),
        ("a.json", '[{"text": "hi"}]', "one object a line"),
        ("a.xlsx", "PK", "save it as CSV"),
        ("a.jsonl.gz", gzip.compress(JSONL.encode())[:-9], "cannot read"),
    ],
)
def test_an_unreadable_file_says_why(name, content, message, payloads):
    with pytest.raises(TamizError, match=message):
        payloads(content, name)


def test_any_text_survives_a_csv_file(payloads):
    rng = Random(0)
    for separator in ",;\t":
        texts = [
            "".join(rng.choices('a ,;\t"\n\r\u2028é', k=rng.randrange(12))) for _ in range(300)
        ]
        out = io.StringIO()
        rows = [
            ("id", "user_id", "text"),
            *((number, "u", text) for number, text in enumerate(texts)),
        ]
        csv.writer(out, delimiter=separator).writerows(rows)
        assert [message.text for message in decoded(payloads(out.getvalue()))] == texts
