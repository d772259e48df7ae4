"""One JSON object a line, on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime

_STANDARD = {*logging.makeLogRecord({}).__dict__, "message", "asctime"}
# These repeat, many times a second, what the worker reports once.
_QUIET = ("kafka", "aiokafka", "mode.timers")


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.name.startswith("tamiz"):
            line |= {key: value for key, value in record.__dict__.items() if key not in _STANDARD}
        if record.exc_info and record.exc_info[0]:
            # Where it happened, but not its words, which may quote a message.
            line["error"] = record.exc_info[0].__name__
            line["stack"] = " < ".join(
                f"{frame.name}:{frame.lineno}"
                for frame in reversed(traceback.extract_tb(record.exc_info[2]))
            )
        return json.dumps(line, default=str)


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json())
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("tamiz").setLevel(logging.INFO)
    logging.getLogger("tamiz.stream.chunks").setLevel(logging.WARNING)  # Faust narrates there
    for name in _QUIET:
        logging.getLogger(name).setLevel(logging.CRITICAL)
