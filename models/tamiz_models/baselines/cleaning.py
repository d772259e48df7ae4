"""The preprocessing of Soto et al. (2023), which stands in for Tamiz's normaliser there."""

import emoji
import regex

_ENTITY = regex.compile(r"&#?\w+;")
_MENTION_OR_LINK = regex.compile(r"@\w+|https?://\S+|\bwww\.\S+")
_HASHTAG = regex.compile(r"#(\w+)")
_WORD_BREAK = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})")
_CONTRACTIONS = [
    (regex.compile(rf"{short}\b"), full)
    for short, full in (
        (r"\bwon't", "will not"),
        (r"\bcan't", "can not"),
        (r"\bshan't", "shall not"),
        (r"\bain't", "is not"),
        (r"\blet's", "let us"),
        (r"\by'all", "you all"),
        # After other words, it is more often a possessive.
        (r"(?<=\b(?:s?he|it|that|t?here|what|who|where|how))'s", " is"),
        (r"\Bn't", " not"),
        (r"\b're", " are"),
        (r"\b've", " have"),
        (r"\b'll", " will"),
        (r"\b'd", " would"),
        (r"\b'm", " am"),
    )
]
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


def clean(text: str) -> str:
    text = _MENTION_OR_LINK.sub(" ", _ENTITY.sub(" ", text))
    text = _HASHTAG.sub(lambda tag: f" {_WORD_BREAK.sub(' ', tag[1])}", text)
    text = emoji.demojize(text, delimiters=(" ", " ")).lower().replace("’", "'")
    for short, full in _CONTRACTIONS:
        text = short.sub(full, text)
    words = _WORD.findall(text.replace("'", ""))
    return " ".join(word for word in words if not any(map(str.isdigit, word)))
