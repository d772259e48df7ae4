"""The demo's made-up community, dated so that its last message is from just now."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from tamiz.ingest.files import read_rows
from tamiz.ingest.rows import Row

_SAMPLE = Path(__file__).with_name("sample.tsv")
_COVERS = timedelta(days=14)


def sample_rows() -> Iterator[Row]:
    rows = list(read_rows(_SAMPLE))
    Random(0).shuffle(rows)
    now = datetime.now(UTC)
    for number, row in enumerate(rows, 1):
        created_at = now - _COVERS * (1 - number / len(rows))
        yield row._replace(
            fields={**row.fields, "id": f"m{number}", "created_at": created_at.isoformat()}
        )
