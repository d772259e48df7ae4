"""Schema Registry values, through Confluent's client. Needs the `registry` extra."""

from collections.abc import Callable
from typing import Any

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.serialization import MessageField, SerializationContext

from tamiz.errors import TamizError, Unavailable
from tamiz.ingest import messages

_HEADER_BYTES = 5
_NOT_FOUND, _REFUSED = 404, (401, 403)


class Registry:
    def __init__(self, url: str) -> None:
        try:
            self._client = SchemaRegistryClient({"url": url, "timeout": 10, "max.retries": 0})
        except ValueError:
            raise TamizError("bad setting schema_registry_url: give http[s]://host:port") from None
        self._avro: Callable[..., Any] = AvroDeserializer(self._client)

    def parse(self, payload: bytes, topic: str) -> dict[str, Any]:
        """Raises `Unavailable` while the registry is away, since that is no fault of the record."""
        if len(payload) > messages.MOST_BYTES or len(payload) < _HEADER_BYTES:
            return messages.parse(payload)
        schema_id = int.from_bytes(payload[1:_HEADER_BYTES])
        try:
            kind = self._client.get_schema(schema_id).schema_type or "AVRO"
            if kind == "JSON":
                return messages.parse(payload[_HEADER_BYTES:])
            if kind != "AVRO":
                raise messages.Rejected(f"schema {schema_id} is {kind}, not Avro or JSON")
            fields = self._avro(payload, SerializationContext(topic, MessageField.VALUE))
        except SchemaRegistryError as error:
            if error.http_status_code == _NOT_FOUND:
                raise messages.Rejected(f"the registry has no schema {schema_id}") from None
            problem = TamizError if error.http_status_code in _REFUSED else Unavailable
            raise problem(f"the Schema Registry answered {error.http_status_code}") from None
        except Exception as error:
            # By name, since the client uses httpx or httpx2, whichever is installed.
            if not type(error).__module__.startswith("httpx"):
                raise
            raise Unavailable(
                f"the Schema Registry does not answer ({type(error).__name__})"
            ) from None
        if not isinstance(fields, dict):
            raise messages.Rejected("not an Avro record")
        return fields
