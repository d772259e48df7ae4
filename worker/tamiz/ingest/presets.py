"""Platforms' own payloads, as native fields.

A preset returns None for an event that is no one's message, such as a like or a repost, and
rejects a payload that is not of its platform at all.
"""

import json
from collections.abc import Callable, Mapping
from html.parser import HTMLParser
from typing import Any

from tamiz.ingest.messages import Rejected

Fields = dict[str, Any]


def at(value: Any, *path: str | int) -> Any:
    """What lies at a path, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and str(step).isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def _joined(*parts: object) -> str | None:
    texts = [part for part in parts if isinstance(part, str)]
    return "\n".join(filter(None, texts)) if texts else None


def bluesky(event: Fields) -> Fields | None:
    if not isinstance(did := event.get("did"), str) or not ("commit" in event or "kind" in event):
        raise Rejected("not a Jetstream event")
    commit = event.get("commit")
    if at(commit, "collection") != "app.bsky.feed.post":
        return None
    key = at(commit, "rkey")
    name = f"at://{did}/app.bsky.feed.post/{key}" if key else None
    if (operation := at(commit, "operation")) == "delete":
        return {"id": name, "deleted": True}
    return {
        "id": name,
        "user_id": did,
        "text": at(commit, "record", "text"),
        "lang": at(commit, "record", "langs", 0),
        "edited_at" if operation == "update" else "created_at": event.get("time_us"),
        "parent_id": at(commit, "record", "reply", "parent", "uri"),
    }


class _PlainText(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in ("p", "br", "li", "blockquote", "pre") and self.parts:
            self.parts.append("\n")

    def handle_data(self, data: str) -> None:
        self.parts.append(data)


def mastodon(event: Fields) -> Fields | None:
    status: Any = event
    if "event" in event:
        status = event.get("payload")
        if event["event"] == "delete":
            return {"id": status, "deleted": True}
        if event["event"] not in ("update", "status.update"):
            return None
        if isinstance(status, str):
            try:
                status = json.loads(status, strict=False)
            except (ValueError, RecursionError):
                raise Rejected("its payload is not JSON") from None
    if not isinstance(at(status, "account"), dict):
        raise Rejected("not a Mastodon status or event")
    if status.get("reblog") or ("type" in status and "content" not in status):  # or a notification
        return None
    content = status.get("content")
    body = "".join(_PlainText(content).parts) if isinstance(content, str) else None
    return {
        "id": status.get("id"),
        "user_id": status["account"].get("id"),
        "text": _joined(status.get("spoiler_text"), body),
        "lang": status.get("language"),
        "created_at": status.get("created_at"),
        "edited_at": status.get("edited_at"),
        "parent_id": status.get("in_reply_to_id"),
    }


def x(event: Fields) -> Fields | None:
    post = event.get("data")
    if not isinstance(post, dict):
        if "errors" in event:
            return None
        raise Rejected("not an X API v2 payload")
    if gone := at(post, "delete", "tweet"):
        return {"id": at(gone, "edit_history_tweet_ids", 0) or at(gone, "id"), "deleted": True}
    if "liked_tweet_id" in post or all(isinstance(part, dict) for part in post.values()):
        return None  # a like, or a compliance event about an account
    references = post.get("referenced_tweets")
    refers_to = (
        {str(at(each, "type")): at(each, "id") for each in references}
        if isinstance(references, list)
        else {}
    )
    if "retweeted" in refers_to:
        return None
    first = at(post, "edit_history_tweet_ids", 0) or post.get("id")
    return {
        "id": first,
        "user_id": post.get("author_id"),
        "text": at(post, "note_tweet", "text") or post.get("text"),
        "lang": post.get("lang"),
        "created_at": post.get("created_at"),
        "edited_at": None if first == post.get("id") else post.get("created_at"),
        "parent_id": refers_to.get("replied_to"),
    }


def reddit(event: Fields) -> Fields | None:
    thing: Any = event
    if "kind" in event and isinstance(event.get("data"), dict):
        if event["kind"] not in ("t1", "t3"):
            return None
        thing = event["data"]
    if not ("body" in thing or "selftext" in thing):
        raise Rejected("not a Reddit comment or post")
    name, body = thing.get("name") or thing.get("id"), thing.get("body", thing.get("selftext"))
    if body in ("[deleted]", "[removed]"):
        return {"id": name, "deleted": True}
    return {
        "id": name,
        "user_id": thing.get("author_fullname") or thing.get("author"),
        "text": _joined(thing.get("title"), body),
        "created_at": thing.get("created_utc"),
        "edited_at": thing.get("edited"),
        "channel": thing.get("subreddit"),
        "parent_id": thing.get("parent_id"),
    }


def discord(event: Fields) -> Fields | None:
    message: Any = event
    kind = None
    if "d" in event and ("t" in event or "op" in event):
        kind, message = event.get("t"), event["d"]
        if kind not in (
            "MESSAGE_CREATE",
            "MESSAGE_UPDATE",
            "MESSAGE_DELETE",
            "MESSAGE_DELETE_BULK",
        ):
            return None
    if not isinstance(message, dict) or not (
        "channel_id" in message or "author" in message or kind
    ):
        raise Rejected("not a Discord message or event")
    only_ids = message.keys() <= {"id", "ids", "channel_id", "guild_id"}
    if kind in ("MESSAGE_DELETE", "MESSAGE_DELETE_BULK") or (only_ids and not kind):
        return {"id": message.get("ids", message.get("id")), "deleted": True}
    if "content" not in message:  # a link's preview arrived, or someone reacted
        return None
    return {
        "id": message.get("id"),
        "user_id": at(message, "author", "id"),
        "text": message["content"],
        "created_at": message.get("timestamp"),
        "edited_at": message.get("edited_timestamp"),
        "channel": message.get("channel_id"),
        "parent_id": at(message, "message_reference", "message_id"),
    }


def debezium(event: Fields, row_to_fields: Callable[[Fields], Fields]) -> Fields | None:
    change = event["payload"] if isinstance(event.get("payload"), dict) else event
    if "op" not in change or not ("after" in change or "before" in change or "source" in change):
        if "ts_ms" in change:  # a heartbeat
            return None
        raise Rejected("not a Debezium change event")
    if change["op"] not in ("c", "r", "u", "d"):
        return None
    row = change.get("before" if change["op"] == "d" else "after")
    fields = row_to_fields(row if isinstance(row, dict) else {})
    if change["op"] == "d" or fields.get("deleted") is True:
        return {"id": fields.get("id"), "deleted": True}
    if fields.get("text") == "__debezium_unavailable_value":  # the text did not change
        return None
    key = "edited_at" if change["op"] == "u" else "created_at"
    changed_at = at(change, "source", "ts_ms")
    return {**fields, key: changed_at if change["op"] == "u" else fields.get(key) or changed_at}


PRESETS: Mapping[str, Callable[[Fields], Fields | None]] = {
    preset.__name__: preset for preset in (bluesky, mastodon, x, reddit, discord)
}
