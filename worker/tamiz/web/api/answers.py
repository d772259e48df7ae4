"""The store's structs as JSON, and as schemas in the OpenAPI document."""

from typing import Any

import msgspec
from fastapi import FastAPI, Response

_REFERENCE = "#/components/schemas/{name}"
_schemas: dict[str, Any] = {}


class Problem(msgspec.Struct):
    code: int
    message: str
    status: str
    details: list[dict[str, Any]]


class Failure(msgspec.Struct):
    error: Problem


def json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


def csv(content: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(content, headers=headers, media_type="text/csv; charset=utf-8")


def gives(kind: object, *, also_csv: bool = False) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`."""
    (good, bad), components = msgspec.json.schema_components(
        [kind, Failure], ref_template=_REFERENCE
    )
    _schemas.update(components)
    tables: dict[str, Any] = {"text/csv": {}} if also_csv else {}
    return {
        200: {"content": {"application/json": {"schema": good}} | tables},
        "4XX": {"description": "Refused", "content": {"application/json": {"schema": bad}}},
    }


def document(app: FastAPI) -> dict[str, Any]:
    made = app.openapi()
    made["components"]["schemas"] |= _schemas
    made["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return made | {"security": [{"key": []}]}
