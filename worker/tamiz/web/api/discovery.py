"""The description from which Google's client libraries build their methods."""

from typing import Any

_STRING, _FLAG, _NUMBER, _INDEX = ({"type": t} for t in ("string", "boolean", "number", "integer"))
_STRINGS = {"type": "array", "items": _STRING}


def _object(**properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


def _by_attribute(schema: str) -> dict[str, Any]:
    return {"type": "object", "additionalProperties": {"$ref": schema}}


_SCHEMAS = {
    "AnalyzeCommentRequest": _object(
        comment=_object(text=_STRING, type=_STRING),
        requestedAttributes=_by_attribute("AttributeParameters"),
        languages=_STRINGS,
        spanAnnotations=_FLAG,
        doNotStore=_FLAG,
        dropUnsupportedAttributes=_FLAG,
        clientToken=_STRING,
        sessionId=_STRING,
        communityId=_STRING,
        context=_object(),
    ),
    "AttributeParameters": _object(scoreType=_STRING, scoreThreshold=_NUMBER),
    "AnalyzeCommentResponse": _object(
        attributeScores=_by_attribute("AttributeScores"),
        languages=_STRINGS,
        detectedLanguages=_STRINGS,
        clientToken=_STRING,
    ),
    "AttributeScores": _object(
        summaryScore={"$ref": "Score"},
        spanScores={
            "type": "array",
            "items": _object(begin=_INDEX, end=_INDEX, score={"$ref": "Score"}),
        },
    ),
    "Score": _object(value=_NUMBER, type=_STRING),
}
_ANALYZE = {
    "id": "commentanalyzer.comments.analyze",
    "description": "Scores a comment for each of the requested attributes.",
    "path": "v1alpha1/comments:analyze",
    "flatPath": "v1alpha1/comments:analyze",
    "httpMethod": "POST",
    "parameters": {},
    "parameterOrder": [],
    "request": {"$ref": "AnalyzeCommentRequest"},
    "response": {"$ref": "AnalyzeCommentResponse"},
}


def document(root_url: str) -> dict[str, Any]:
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": "commentanalyzer:v1alpha1",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "title": "Tamiz, answering as the Perspective API",
        "protocol": "rest",
        "rootUrl": root_url,
        "baseUrl": root_url,
        "servicePath": "",
        "basePath": "",
        "parameters": {name: _STRING | {"location": "query"} for name in ("key", "alt")},
        "schemas": {name: schema | {"id": name} for name, schema in _SCHEMAS.items()},
        "resources": {"comments": {"methods": {"analyze": _ANALYZE}}},
    }
