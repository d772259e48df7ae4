"""Latin-script words spelt so as to slip past a filter."""

import itertools
import re
from functools import lru_cache

from tamiz_models.text import words
from tamiz_models.text.characters import unaccented
from tamiz_models.text.edits import Edit

_LETTERS = "A-Za-zÀ-ÖØ-öø-ÿ"
_STANDS_FOR = {
    "0": "o",
    "1": "il",
    "2": "z",
    "3": "e",
    "4": "a",
    "5": "s",
    "6": "gb",
    "7": "t",
    "8": "b",
    "9": "g",
    "@": "a",
    "$": "s",
    "!": "il",
    "|": "li",
    "+": "t",
    "€": "e",
    "¢": "c",
}
_LIKELIEST = str.maketrans({symbol: letters[0] for symbol, letters in _STANDS_FOR.items()})
_MOST_READINGS = 64

_SYMBOL = re.compile(rf"[0-9@$€¢!|+](?:(?<![!|+])|[{_LETTERS}])")
# "!" is a letter only before another, and only inside a word or after a space.
_CODED = re.compile(
    rf"(?<![{_LETTERS}])(?![{_LETTERS}]++(?![0-9@$€¢!|+]))"  # not a plain word
    rf"(?:[{_LETTERS}0-9@$€¢]|(?<![^ {_LETTERS}0-9@$])[!|+]{{1,2}}(?=[{_LETTERS}0-9@$]))+"
)
_ORDINARY = re.compile(
    r"[$€+]?\d+(?:st|nd|rd|th|s|am|pm|[kmgt]b?|[dhpxy€$]|x\d+|min|ml|mm|cm|km|kg|lbs?|hrs?|ish)?"
    r"|(?-i:[A-Z][A-Za-z]?[A-Z]?)\d+|[!+]+\d+",
    re.IGNORECASE,
)

_ONE = rf"[{_LETTERS}0-9@$]"
_SEPARATOR = r"[ .\-_*/·•,~+|]"
_MAYBE_SPACED = re.compile(rf"{_SEPARATOR}{_ONE}{_SEPARATOR}{_ONE}(?!{_ONE})")
_STARTS_SPACED = re.compile(rf".{_SEPARATOR}.{_SEPARATOR}")
_SPACED = re.compile(
    rf"(?<!{_ONE})(?<!{_ONE}'){_ONE}(\. |{_SEPARATOR})(?:(?:{_ONE}|')\1){{0,200}}{_ONE}(?!{_ONE})"
)
_MAYBE_DOTTED = re.compile(rf"[.\-_*/·•,~+|] ?{_ONE}[.\-_*/·•,~+|]")
_INITIALS = re.compile(r"(?:[A-Z]\. ?){2,3}")
_BROKEN = re.compile(rf"(?<![{_LETTERS}])[{_LETTERS}]++(?:[.\-_·•~][{_LETTERS}]++)+")
_BREAK = re.compile(r"[.\-_·•~]")
_MAYBE_BROKEN = re.compile(rf"[.\-_·•~][{_LETTERS}]")

_TRIPLE = re.compile(r"(\D)\1\1")
_STRETCH = re.compile(r"(.)\1{2,}", re.IGNORECASE)
_REPEAT = re.compile(rf"([^\d\s{_LETTERS}])\1\1(\1+)")
_LETTER = f"[{_LETTERS}\u0100-\u017f]"
_STRETCHED_WORD = re.compile(rf"(?<!{_LETTER})(?={_LETTER}*?({_LETTER})(?i:\1\1)){_LETTER}+")
# An accent on the last letter alone is often just a rarer tense.
_ACCENTED_WORD = re.compile(rf"(?<!{_LETTER})[A-Za-z]*+{_LETTER}{_LETTER}+")
_ACCENTED = re.compile("[À-ÖØ-öø-\u017f]")
_ROMAN = re.compile("[IVXLCDM]+")


def likeliest_letters(text: str) -> str:
    """Every digit and symbol as the letter that it most often stands for."""
    return text.translate(_LIKELIEST)


def spaced(text: str) -> list[Edit]:
    """Join "i d i o t" and "i.d.i.o.t"; leave "U.S.A." and "a y b"."""
    if not (_MAYBE_SPACED.search(text) or _STARTS_SPACED.match(text) or _MAYBE_DOTTED.search(text)):
        return []
    runs = [(run, run[0][:: len(run[1]) + 1]) for run in _SPACED.finditer(text)]
    runs = [
        (run, letters)
        for run, letters in runs
        if sum(map(str.isalpha, letters)) > 1
        and not _INITIALS.fullmatch(text, run.start(), run.end() + 1)
    ]
    # Once one word is plainly spelt out, shorter runs with the same separator are too.
    in_use = {run[1] for run, letters in runs if _spells_a_word(letters)}
    edits = []
    for run, letters in runs:
        if run[1] in in_use:
            starts = words.word_starts(likeliest_letters(letters))
            if run[1] != " " and len(letters) <= words.LONGEST_WORD // 2:
                starts = ()
            step = len(run[1]) + 1
            for index in range(1, len(letters)):
                end = run.start() + index * step
                gap = " " if index in starts and "'" not in letters[index - 1 : index + 1] else ""
                if gap != run[1]:
                    edits.append((end - len(run[1]), end, gap))
    return edits


def _spells_a_word(letters: str) -> bool:
    if len(letters) > 3:
        return sum(map(str.isalpha, letters)) * 2 >= len(letters)
    return len(letters) == 3 and words.rank(letters) < 10_000


def broken(text: str) -> list[Edit]:
    """Join "id.iot" and "stu-pid", whose parts mean less than the whole; leave "e-mail"."""
    if not _MAYBE_BROKEN.search(text):
        return []
    edits = []
    for match in _BROKEN.finditer(text):
        parts = _BREAK.split(match[0])
        whole = "".join(parts)
        if len(whole) > 3 and 10 * words.rank(whole) < max(map(words.rank, parts)):
            edits += [(*gap.span(), "") for gap in _BREAK.finditer(text, *match.span())]
    return edits


@lru_cache(maxsize=4096)
def _decode(word: str) -> tuple[int, str]:
    choices = (_STANDS_FOR.get(character, character) for character in word)
    readings = map("".join, itertools.islice(itertools.product(*choices), _MOST_READINGS))
    best = min(readings, key=lambda reading: words.rank(_unstretch(reading)))
    letters = [character for character in word if character.isalpha()]
    shouted = len(letters) > 1 and all(map(str.isupper, letters))
    return words.rank(_unstretch(best)), best.upper() if shouted else best


def substitutes(text: str) -> list[Edit]:
    """Read "1d10t" and "a$$" as words; leave "4x4", "C3PO", "5am" and "A55"."""
    if not _SYMBOL.search(text):
        return []
    sure, doubtful = [], []
    for match in _CODED.finditer(text):
        word = match[0]
        if word.isalpha() or len(word) > words.LONGEST_WORD or word.lower() == "@user":
            continue
        rank, plain = _decode(word)
        # Short codes spell some rare word by chance, so the shorter the commoner it must be.
        limits = {1: 0, 2: 0, 3: 4_000, 4: 8_000 if word.isupper() else 25_000}
        limit = limits.get(len(word), words.UNKNOWN)
        if word[0] == "@":
            limit = min(limit, 10_000)  # more likely a handle
        numbered = len(stem := word.rstrip("0123456789")) > 3 and words.rank(stem) < rank
        ordinary = numbered or _ORDINARY.fullmatch(word)  # "iPhone5", "1st"
        if not ordinary and rank < limit:
            sure.append((*match.span(), plain))
        elif rank < (2_000 if word.isdigit() else words.UNKNOWN) or not (
            ordinary or word[0] == "@"
        ):
            doubtful.append((*match.span(), plain))
    # Two words in code make it the writer's habit, and "15" is then "is".
    return sorted(sure + doubtful) if len(sure) > 1 else sure


@lru_cache(maxsize=4096)
def _unstretch(word: str) -> str:
    pieces = _STRETCH.split(word)  # text, stretched letter, text, ...
    if len(pieces) == 1:
        return word
    if len(set(word.lower())) == 1:
        return word if len(word) == 3 else word[0] * (1 if word[0] in "aiuyAIUY" else 3)
    if _ROMAN.fullmatch(word) and len(word) < 7:
        return word

    def rarity(reading: tuple[str, ...]) -> float:
        # People stretch a double consonant more readily than a single one: "asssss".
        doubles = sum(len(run) == 2 and run[0] not in "aeiouyAEIOUY" for run in reading[1::2])
        rank = words.rank("".join(reading))
        return rank if rank == words.UNKNOWN else rank / 25.0**doubles

    choices = [(piece, piece * 2) if at % 2 else (piece,) for at, piece in enumerate(pieces)]
    best = min(itertools.islice(itertools.product(*choices), _MOST_READINGS), key=rarity)
    return "".join(best)


def stretched(text: str) -> list[Edit]:
    """Shorten "stuuupid" to its word, and any other repeated character to three."""
    if not _TRIPLE.search(text):
        return []
    edits = [(*match.span(2), "") for match in _REPEAT.finditer(text)]
    for match in _STRETCHED_WORD.finditer(text):
        word = match[0]
        plain = _unstretch(word) if len(word) < 200 else _STRETCH.sub(r"\1", word)
        if plain != word:
            edits.append((*match.span(), plain))
    return sorted(edits)


def accents(text: str) -> list[Edit]:
    """Take the accents off "ídíót", which is no word with them; leave "año" and "però"."""
    if not _ACCENTED.search(text):
        return []
    return [
        (*match.span(), plain)
        for match in _ACCENTED_WORD.finditer(text)
        if len(match[0]) > 3
        and not words.known(match[0])
        and words.rank(plain := unaccented(match[0])) < 10_000
    ]
