"""The demo's made-up community, dated over the two weeks up to now."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from tamiz.ingest.files import read_rows
from tamiz.ingest.rows import Row

_SAMPLE = Path(__file__).with_name("sample.tsv")
_TURNING = ("rustfang99", "cuervo_gris7")
_RAIDERS = "fresh_"
_COVERS = timedelta(days=14)


def sample_rows() -> Iterator[Row]:
    rows = list(read_rows(_SAMPLE))
    order = Random(0)
    # In the file, each member's harmless messages come first. Some members turn that way in time.
    places = {row.line: order.random() for row in rows}
    for name in _TURNING:
        theirs = [row.line for row in rows if row.fields["user_id"] == name]
        places |= {line: (n / len(theirs)) ** 0.5 for n, line in enumerate(theirs)}
    places |= {row.line: 0.999 for row in rows if row.fields["user_id"].startswith(_RAIDERS)}
    rows.sort(key=lambda row: places[row.line])
    now = datetime.now(UTC)
    for number, row in enumerate(rows, 1):
        created_at = now - _COVERS * (1 - places[row.line])
        yield row._replace(
            fields={**row.fields, "id": f"m{number}", "created_at": created_at.isoformat()}
        )
