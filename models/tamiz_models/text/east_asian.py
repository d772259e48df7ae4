"""Korean syllables taken apart, and Korean or Chinese words with something put inside them."""

import re
import unicodedata
from contextlib import suppress

from tamiz_models.text import words
from tamiz_models.text.edits import Edit

SYLLABIC = "가-힣\u3400-\u9fff"


def _jamo(role: str) -> dict[str, str]:
    """From letters as they are typed, one or two, to the form that composes in this role."""
    letters = {unicodedata.name(chr(code)).split()[-1]: chr(code) for code in range(0x3131, 0x3164)}
    table = {}
    for name, letter in letters.items():
        with suppress(KeyError):
            jamo = unicodedata.lookup(f"HANGUL {role} {name}")
            if re.fullmatch("[ᄀ-하-ᅵᆨ-ᇂ]", jamo):
                table[letter] = table["".join(letters[part] for part in name.split("-"))] = jamo
    return table


INITIALS, VOWELS, FINALS = _jamo("CHOSEONG"), _jamo("JUNGSEONG"), _jamo("JONGSEONG")
TYPED = {
    jamo: letter
    for table in (INITIALS, VOWELS, FINALS)
    for letter, jamo in table.items()
    if len(letter) == 1
}
"""From a composing jamo to the letter on the keyboard."""
_DIPHTHONGS = dict(
    zip(["ㅗㅏ", "ㅗㅐ", "ㅗㅣ", "ㅜㅓ", "ㅜㅔ", "ㅜㅣ", "ㅡㅣ"], "ㅘㅙㅚㅝㅞㅟㅢ", strict=True)
)
_DOUBLE_FINALS = "|".join(letters for letters in FINALS if len(letters) == 2)
_SINGLE_FINALS = "".join(letters for letters in FINALS if len(letters) == 1 and letters != "ㅋ")

_COMPOSING = re.compile("[ᄀ-ᄒ][ᅡ-ᅵ][ᆨ-ᇂ]?|[ᄀ-하-ᅵᆨ-ᇂ]")
_ANY_LETTER = re.compile("[ㄱ-ㅣ]")
# A doubled vowel is a face ("ㅋㅋㅠㅠ"), a final ㅋ is laughter, and a pair of consonants after a
# whole syllable is an abbreviation ("아ㅅㅂ").
_TYPED_SYLLABLE = re.compile(
    rf"([{''.join(INITIALS)}])(?!ㅠㅠ|ㅜㅜ|ㅡㅡ)({'|'.join(_DIPHTHONGS)}|[ㅏ-ㅣ])"
    rf"(?:({_DOUBLE_FINALS}|[{_SINGLE_FINALS}])(?![ㅏ-ㅣ]))?"
    rf"|([가-힣])([ㄱㄴㄹㅁㅂㅅㅇ])(?![ㄱ-ㅣ])"
)

_ANY_SYLLABLE = re.compile(f"[{SYLLABIC}]")
_FILLER = rf"[^{SYLLABIC}A-Za-zㄱ-ㅣ]"
_GAP = re.compile(rf"(?<=[{SYLLABIC}]){_FILLER}{{1,3}}(?=[{SYLLABIC}])")
# Every gap but the plain space after a Korean word of several syllables.
_SUSPECT_GAP = re.compile(
    rf"(?<=[{SYLLABIC}])(?:(?<![가-힣]{{2}})|(?! [가-힣])){_FILLER}{{1,3}}(?=[{SYLLABIC}])"
)
_SPELT_OUT = re.compile(
    rf"[{SYLLABIC}]([^{SYLLABIC}A-Za-zㄱ-ㅣ,、]{{1,3}})(?:[{SYLLABIC}]\1)+(?=[{SYLLABIC}])"
)
_PAUSE = re.compile(r"[,。、!?;:\"'()\[\]《》【】「」]|\.\.|\. |\d\d|[03-9]|\d | \d")


def decomposed(text: str) -> list[Edit]:
    """Compose syllables stored as jamo; a jamo left over becomes the letter as it is typed."""
    found = ((match, unicodedata.normalize("NFC", match[0])) for match in _COMPOSING.finditer(text))
    return [(*match.span(), TYPED.get(composed, composed)) for match, composed in found]


def split_syllables(text: str) -> list[Edit]:
    """Compose "ㅂㅏㅂㅗ" into "바보"; leave "ㅋㅋ" and "ㅠㅠ"."""
    if not _ANY_LETTER.search(text):
        return []
    edits = []
    for match in _TYPED_SYLLABLE.finditer(text):
        initial, vowel, final, syllable, trailing = match.groups()
        if syllable:
            jamo = syllable + FINALS[trailing]
        else:
            jamo = INITIALS[initial] + VOWELS[_DIPHTHONGS.get(vowel, vowel)] + FINALS.get(final, "")
        if len(composed := unicodedata.normalize("NFC", jamo)) == 1:
            edits.append((*match.span(), composed))
    return edits


def separators(text: str) -> list[Edit]:
    """Close the gaps in "병.신" and "傻 逼"; leave punctuation and the spaces between words."""
    if not _ANY_SYLLABLE.search(text):
        return []
    pairs = words.pairs()
    gaps = {
        gap.span()
        for gap in _SUSPECT_GAP.finditer(text)
        if text[gap.start() - 1] + text[gap.end()] in pairs and not _PAUSE.search(gap[0])
    }
    for run in _SPELT_OUT.finditer(text):
        # Single syllables in a row are ordinary Korean; marks between all of them are not.
        if not (run[1].isspace() and "가" <= run[0][0] <= "힣") and not _PAUSE.search(run[1]):
            gaps.update(gap.span() for gap in _GAP.finditer(text, run.start(), run.end() + 1))
    return [(*gap, "") for gap in sorted(gaps)]
