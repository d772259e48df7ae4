"""What platforms and habits put around words: HTML, Markdown, links, mentions, tags, faces."""

import html
import re

from tamiz_models.text import words
from tamiz_models.text.edits import Edit

LINK = "url"
MENTION = "@user"

_ENTITY = re.compile(r"&(?:amp;){0,3}(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,30});")

_BLOCK_TAGS = "p|br|div|li|ul|ol|blockquote|pre|hr|h[1-6]|tr|td|th|table|img"
_INLINE_TAGS = "a|b|i|u|s|em|strong|span|code|del|ins|sub|sup|small|big|mark|font|strike|wbr"
# Only real tags with attributes that hold no prose: anything else in angle brackets is text,
# or "<you idiot>" would hide its words.
_ATTRIBUTE = (
    r"\s+(?:href|src|class|rel|target|style|id|lang|dir|translate|color|size|width|height|data-\w+)"
    r"""=(?:"[^"<>]{0,500}"|'[^'<>]{0,500}'|[^\s"'<>]{1,500})"""
)
_TAG = re.compile(
    rf"</?(?:({_BLOCK_TAGS})|{_INLINE_TAGS})(?:{_ATTRIBUTE}){{0,8}}\s?/?>"
    r"|\[/?(?:[bius]|quote|spoiler|code|url|color|size)(?:=[^\s\]]{1,300})?\]",
    re.IGNORECASE,
)
_EMPHASIS = re.compile(
    r"(?<![\w*~|`])(\*{1,3}|_{1,3}|~~|\|\||`)(?=[^\W_])[^*~|`\n]{1,200}?(?<![\s_])(\1)(?![A-Za-z0-9*_])"
)
_LINK = re.compile(r"(?:https?://|www\.(?=[A-Za-z0-9-]+\.))[!#-'*-;=?-Z_a-z~]+", re.IGNORECASE)
_HANDLE = r"(?:@[A-Za-z0-9_]{1,30}(?:@[A-Za-z0-9.-]{3,60})?|<@[!&]?\d{1,20}>)"
_MENTIONS = re.compile(rf"(?<![A-Za-z0-9@]){_HANDLE}(?: +{_HANDLE})*")
_HASHTAG = re.compile(r"#(?<![A-Za-z0-9&]#)(?=\w{0,99}[^\W\d_])(\w{1,100})")
_TAG_PART = re.compile(r"[A-ZÀ-Þ]?[a-zß-ÿ]+|[A-ZÀ-Þ]+(?![a-zß-ÿ])|\d+|[^\W\d_A-Za-zÀ-ÿ]+")

_FACES = {
    "🙂": ":) :-) =) :] (: ^^ ^_^ ^-^",
    "😃": ":D :-D =D",
    "😆": "xD XD",
    "😉": ";) ;-) ;D",
    "😛": ":P :p :-P :-p ;P ;p",
    "🙁": ":( :-( =( :[",
    "😢": ":'( T_T T.T ;_;",
    "😠": ">:( >:-(",
    "😈": ">:) >:-)",
    "😕": ":/ :-/ :\\",
    "😑": "-_- -.- :|",
    "😮": ":O :o :-O o_O O_o",
    "😘": ":* :-*",
    "❤": "<3",
    "💔": "</3",
    "🖕": ".|. ..|.. ,,|,, ┌∩┐",
}
_EMOJI_OF = {face: emoji for emoji, faces in _FACES.items() for face in faces.split()}
_FACE = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, _EMOJI_OF))})(?!\S)")


def entities(text: str) -> list[Edit]:
    if "&" not in text:
        return []
    found = ((match, html.unescape(f"&{match[1]};")) for match in _ENTITY.finditer(text))
    return [(*match.span(), plain) for match, plain in found if plain != match[0]]


def tags(text: str) -> list[Edit]:
    if "<" not in text and "[" not in text:
        return []
    return [(*match.span(), " " if match[1] else "") for match in _TAG.finditer(text)]


def emphasis(text: str) -> list[Edit]:
    if not ("*" in text or "_" in text or "~~" in text or "||" in text or "`" in text):
        return []
    return [(*match.span(side), "") for match in _EMPHASIS.finditer(text) for side in (1, 2)]


def links(text: str) -> list[Edit]:
    if "://" not in text and "www." not in text:
        return []
    return [(*match.span(), f" {LINK} ") for match in _LINK.finditer(text)]


def mentions(text: str) -> list[Edit]:
    """A rude handle is not the words of whoever answers it, and a row of handles says no more."""
    if "@" not in text:
        return []
    return [(*match.span(), MENTION) for match in _MENTIONS.finditer(text) if match[0] != MENTION]


def hashtags(text: str) -> list[Edit]:
    if "#" not in text:
        return []
    edits: list[Edit] = []
    for tag in _HASHTAG.finditer(text):
        done = tag.start()
        for part in _TAG_PART.finditer(text, *tag.span(1)):
            latin = part[0].isalpha() and part[0][0] <= "ÿ"
            starts = [
                part.start() + at for at in (0, *(words.word_starts(part[0]) if latin else ()))
            ]
            for start, end in zip(starts, [*starts[1:], part.end()], strict=True):
                if start > done:
                    edits.append((done, start, " "))
                else:
                    edits.append((start, start + 1, f" {text[start]}"))
                done = end
    return edits


def emoticons(text: str) -> list[Edit]:
    if _EMOJI_OF.keys().isdisjoint(text.split()):
        return []
    return [(*match.span(), _EMOJI_OF[match[0]]) for match in _FACE.finditer(text)]
