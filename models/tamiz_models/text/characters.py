"""One spelling for each character, from Unicode's tables and OpenCC's."""

import re
import unicodedata
from functools import cache, lru_cache

import emoji
import opencc
import regex
from confusable_homoglyphs.confusables import confusables_data

from tamiz_models.text import words
from tamiz_models.text.edits import Edit

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}\ufffd]")
_LATIN_NAME = re.compile(
    r"(?:.* LATIN (CAPITAL|SMALL) LETTER"
    r"|LATIN LETTER SMALL CAPITAL|LATIN SMALL CAPITAL LETTER) ([A-Z])"
)
_PUNCTUATION = dict(zip("‘’‛“”„‐‑\u2800", "'''\"\"\"-- ", strict=True))
_LONGEST_EXPANSION = 4
_LAST_LATIN_LETTER = "\u024f"

# Printable ASCII, accented Latin-1 letters, Korean syllables and their letters need no look-up.
_UNUSUAL = re.compile(r"[^ -~À-ÿ가-힣ㄱ-ㅣ]")
_MARKS = "\u0300-\u036f\u0488\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"
_MARKED = re.compile(f"[{_MARKS}]+")
_OVERRIDDEN = re.compile("\u202e([^\u202c\u202e\n]*)")
_FLAG_LETTERS = re.compile("[🇦-🇿]+")
_WORD = re.compile(r"[^\W\d_]+")
_LATIN = re.compile("[A-Za-zÀ-ÿ]")
_FOREIGN = re.compile(
    "[\u0100-\u058f\u13a0-\u167f\u1d00-\u1dbf\u2c80-\u2cff\ua4d0-\ua4ff\uab70-\uabbf]"
)


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


@lru_cache(maxsize=1 << 16)
def _plain(character: str) -> str:
    if character.isspace():
        return " "
    if _INVISIBLE.match(character) or "\ud800" <= character <= "\udfff":
        return ""
    if character in _PUNCTUATION:
        return _PUNCTUATION[character]
    if styled := _LATIN_NAME.fullmatch(unicodedata.name(character, "")):
        return styled[2] if styled[1] == "CAPITAL" else styled[2].lower()
    plain = unicodedata.normalize("NFKC", character)
    if len(plain) > _LONGEST_EXPANSION:
        return character
    return str(_simplifier().convert(plain)) if "\u3400" <= plain < "\U00040000" else plain


def fold(text: str) -> list[Edit]:
    """Drop what cannot be seen; write styled, wide and traditional characters the plain way."""
    if text.isascii() and text.isprintable():
        return []
    if not any(_plain(character) != character for character in _UNUSUAL.findall(text)):
        return []
    return [(at, at + 1, plain) for at, ch in enumerate(text) if (plain := _plain(ch)) != ch]


def marks(text: str) -> list[Edit]:
    """Join an accent to its letter; drop strokes, underlines and piles of marks."""
    edits = []
    for match in _MARKED.finditer(text):
        start = max(match.start() - 1, 0)
        composed = (
            unicodedata.normalize("NFC", text[start : match.end()]) if len(match[0]) < 3 else ""
        )
        if len(composed) == 1 and match.start():
            edits.append((start, match.end(), composed))
        else:
            edits.append((*match.span(), ""))
    return edits


def overrides(text: str) -> list[Edit]:
    """Read text under a right-to-left override as it is shown, if that makes more words."""
    if "\u202e" not in text:
        return []

    def sense(part: str) -> int:
        return sum(
            len(word) ** 2 for word in _WORD.findall(part) if len(word) > 2 and words.known(word)
        )

    parts = _OVERRIDDEN.finditer(text)
    return [
        (*part.span(1), part[1][::-1]) for part in parts if sense(part[1][::-1]) > sense(part[1])
    ]


def flag_letters(text: str) -> list[Edit]:
    """Regional indicators that do not make flags are letters."""
    edits = []
    for match in _FLAG_LETTERS.finditer(text):
        run = match[0]
        if not all(emoji.is_emoji(run[at : at + 2]) for at in range(0, len(run), 2)):
            edits.append((*match.span(), "".join(chr(ord(ch) - ord("🇦") + ord("a")) for ch in run)))
    return edits


def unaccented(text: str) -> str:
    return _MARKED.sub("", unicodedata.normalize("NFD", text))


@lru_cache(maxsize=1 << 12)
def latin_twin(character: str) -> str:
    """The Latin letter that Unicode lists as confusable with this one, else the character."""
    if not _FOREIGN.match(character) or unaccented(character).isascii():
        return character
    for form in (character, character.upper()):
        for entry in confusables_data.get(form, ()):
            twin = unaccented(entry["c"])
            if len(twin) == 1 and twin.isascii() and twin.isalpha():
                if character.isupper():
                    return "I" if twin == "l" else twin.upper()
                return twin.lower()
    return character


def look_alikes(text: str) -> list[Edit]:
    """Latin letters for their twins from other scripts, unless the text really is in one."""
    if not _FOREIGN.search(text):
        return []
    mixed, whole, foreign, latin = [], [], 0, 0
    for word in _WORD.finditer(text):
        plain = "".join(map(latin_twin, word[0]))
        if plain == word[0]:
            latin += bool(_LATIN.search(plain))
        elif _FOREIGN.search(unaccented(plain)):
            foreign += 1
        elif max(word[0]) <= _LAST_LATIN_LETTER and not words.known(plain):
            latin += 1  # Turkish has its own "ı"
        elif _LATIN.search(word[0]):
            mixed.append((*word.span(), plain))
        else:
            whole.append((*word.span(), plain))
    if foreign > len(mixed):
        return [edit for edit in mixed if words.known(edit[2])]
    if not mixed:  # "сор" is Russian on its own, and "cop" among English words
        whole = [edit for edit in whole if latin and words.known(edit[2])]
    return sorted(mixed + whole)
