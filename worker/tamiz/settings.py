"""Every setting, from a TOML file and `TAMIZ_*` variables, which win over it."""

import difflib
import ipaddress
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta

from tamiz.errors import TamizError

_PREFIX = "TAMIZ_"
_CONFIG_VARIABLE = "TAMIZ_CONFIG"
DEFAULT_PLATFORM = "default"
_DEFAULT_TOPIC = "messages"

Probability = Annotated[float, Meta(ge=0, le=1)]
Points = Annotated[float, Meta(ge=0, le=100)]
Weight = Annotated[float, Meta(ge=0, le=10)]
Days = Annotated[int, Meta(ge=1, le=36_500)]
TopicName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,249}\Z")]
Format = Literal["native", "mapped", "bluesky", "mastodon", "x", "reddit", "discord", "debezium"]
MAPPABLE = ("mapped", "debezium")
Field = Literal[
    "id", "user_id", "text", "lang", "created_at", "edited_at", "channel", "parent_id", "deleted"
]


class _Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


_Kind = TypeVar("_Kind", bound=_Section)


class Policy(_Section, frozen=True):
    sentiment_weight: Weight = 0.456
    abuse_weight: Weight = 0.758
    flag_score: Points = 40.0
    severe_score: Points = 72.0
    flag_abusive: Probability = 0.6
    flag_threat: Probability = 0.8


class Terms(_Section, frozen=True):
    blocked: tuple[str, ...] = ()
    suspect: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()
    suspects_only: bool = False
    """Run the model only on texts with a blocked or suspect term."""

    def __post_init__(self) -> None:
        if self.suspects_only and not self.suspect:
            raise ValueError("suspects_only needs suspect terms")


class Topic(_Section, frozen=True):
    name: TopicName
    platform: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,64}\Z")] = DEFAULT_PLATFORM
    format: Format = "native"
    fields: dict[Field, str] = msgspec.field(default_factory=dict)
    """For `mapped` and `debezium`: the dotted path of each field that has another name."""

    def __post_init__(self) -> None:
        if self.fields and self.format not in MAPPABLE:
            raise ValueError(f"fields need the format {' or '.join(MAPPABLE)}")


class Security(_Section, frozen=True):
    tls: bool = False
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    username: str = ""
    password: str = ""

    def __post_init__(self) -> None:
        if (self.ca_file or self.cert_file or self.key_file) and not self.tls:
            raise ValueError("certificates are set, but tls is not")
        if bool(self.username) != bool(self.password):
            raise ValueError("username and password go together")

    def __repr__(self) -> str:
        return "Security(...)"


class Retention(_Section, frozen=True):
    flagged_days: Days = 90
    ledger_days: Days = 30
    rejects_days: Days = 14


class Web(_Section, frozen=True):
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535)] = 8080
    proxies: tuple[str, ...] = ()
    """Addresses and networks whose X-Forwarded-For and X-Forwarded-Proto are believed."""
    lease_s: Annotated[float, Meta(ge=1, le=86_400)] = 300.0

    def __post_init__(self) -> None:
        for proxy in self.proxies:
            ipaddress.ip_network(proxy)


class Settings(_Section, frozen=True):
    broker: str = ""
    database_url: str = ""
    topics: Annotated[tuple[Topic, ...], Meta(min_length=1)] = (Topic(_DEFAULT_TOPIC),)
    format: Format = "native"
    """Of the topics that name none."""
    verdict_topic: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{0,249}\Z")] = "tamiz.verdicts"
    schema_registry_url: str = ""
    metrics_host: str = "127.0.0.1"
    metrics_port: Annotated[int, Meta(ge=0, le=65_535)] = 0
    group: Annotated[str, Meta(min_length=1)] = "tamiz"
    session_timeout_s: Annotated[float, Meta(ge=1, le=300)] = 30.0
    batch_size: Annotated[int, Meta(ge=1, le=50_000)] = 2048
    batch_wait_ms: Annotated[float, Meta(ge=0, le=10_000)] = 5.0
    model: str = "transformer"
    device: str = "auto"
    threads: Annotated[int, Meta(ge=0, le=1024)] = 0
    processes: Annotated[int, Meta(ge=1, le=256)] = 1
    policy: Policy = Policy()
    lexicon: Terms = Terms()
    kafka: Security = Security()
    retention: Retention = Retention()
    web: Web = Web()

    def __post_init__(self) -> None:
        if len({topic.name for topic in self.topics}) < len(self.topics):
            raise ValueError("topics names a topic twice")
        if self.verdict_topic in {topic.name for topic in self.topics}:
            raise ValueError("verdict_topic is also one of the topics to read")

    def __repr__(self) -> str:
        return "Settings(...)"  # the database's URL holds a password

    @property
    def platforms(self) -> set[str]:
        return {topic.platform for topic in self.topics}

    def topic(self, name: str | None = None, format: str | None = None) -> Topic:
        """The topic of that name, or the first; `format` replaces its own."""
        found = next((topic for topic in self.topics if name in (None, topic.name)), None)
        if found and format in (None, found.format):
            return found
        if format not in (None, *get_args(Format)):
            raise TamizError(f"unknown format {format!r}: use {', '.join(get_args(Format))}")
        return _checked(_topic(name or self.topics[0].name, format or self.format), Topic)

    @property
    def brokers(self) -> list[str]:
        """`host:port` for each bootstrap server."""
        if not self.broker:
            raise TamizError("no broker is set: set TAMIZ_BROKER to host:port")
        servers = [part.strip().removeprefix("kafka://") for part in re.split("[,;]", self.broker)]
        if not all(
            re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?", server) for server in servers
        ):
            raise TamizError("bad setting broker: give host:port, with commas between several")
        return servers


def _variables(
    section: type[_Section], path: tuple[str, ...] = ()
) -> Iterator[tuple[str, tuple[str, ...], bool]]:
    """Each variable's name, its path in the settings, and whether it holds a list."""
    for field in msgspec.structs.fields(section):
        here = (*path, field.name)
        if isinstance(field.default, _Section):
            yield from _variables(type(field.default), here)
        else:
            yield _PREFIX + "_".join(here).upper(), here, isinstance(field.default, tuple)


def _from_environment(environment: Mapping[str, str], values: dict[str, Any]) -> None:
    known = {name: (path, is_list) for name, path, is_list in _variables(Settings)}
    for name, text in environment.items():
        if not name.startswith(_PREFIX) or name == _CONFIG_VARIABLE:
            continue
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
            raise TamizError(
                f"unknown setting {name}" + (f"; did you mean {close[0]}?" if close else "")
            )
        (*sections, key), is_list = known[name]
        section = values.setdefault(sections[0], {}) if sections else values
        if isinstance(section, dict):
            section[key] = (
                [part.strip() for part in text.split(",") if part.strip()] if is_list else text
            )


def _topic(entry: object, default_format: object) -> object:
    """`[PLATFORM:]NAME` is short for a table. A platform's preset names the platform too."""
    if isinstance(entry, str):
        platform, _, name = entry.rpartition(":")
        entry = {"name": name} | ({"platform": platform} if platform else {})
    if not isinstance(entry, dict):
        return entry
    mapped = "fields" in entry and default_format not in MAPPABLE
    chosen = entry.get("format", "mapped" if mapped else default_format)
    platform = DEFAULT_PLATFORM if chosen in ("native", *MAPPABLE) else str(chosen)
    return {"format": chosen, "platform": platform} | entry


def load_settings(
    config: Path | None = None, environment: Mapping[str, str] = os.environ, **options: object
) -> Settings:
    """`options` are the command line's, and win over all else unless they are None."""
    values: dict[str, Any] = {}
    if path := config or environment.get(_CONFIG_VARIABLE):
        try:
            values = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise TamizError(f"cannot read the settings in {path}: {error}") from error
    _from_environment(environment, values)
    values |= {key: value for key, value in options.items() if value is not None}
    if isinstance(topics := values.get("topics", [_DEFAULT_TOPIC]), list):
        values["topics"] = [_topic(entry, values.get("format", "native")) for entry in topics]
    return _checked(values, Settings)


def _checked(values: object, section: type[_Kind]) -> _Kind:
    try:
        return msgspec.convert(values, section, strict=False)
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `$.")
        raise TamizError(f"bad setting{' ' * bool(where)}{where.rstrip('`')}: {problem}") from error
