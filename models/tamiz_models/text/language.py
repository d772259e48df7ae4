"""Which language a text is in. This labels a verdict; every text is scored whatever it says."""

import re

import pycld2

UNDETERMINED = "und"
_ENOUGH_CHARACTERS = 2000
_PLACEHOLDERS = re.compile(r"@user|\burl\b")
_KANA = re.compile("[ぁ-ヿ]")
# What CLD2 takes for Scots is nearly always informal English.
_RENAMED = {"sco": "en", "un": UNDETERMINED, "xx": UNDETERMINED, "iw": "he", "jw": "jv"}


def detect(normalised: str) -> str:
    """An ISO 639 code, or `und`."""
    sample = _PLACEHOLDERS.sub("", normalised[:_ENOUGH_CHARACTERS])
    try:
        code: str = pycld2.detect(sample, isPlainText=True, bestEffort=True)[2][0][1]
    except pycld2.error:  # it refuses Unicode's noncharacters
        return UNDETERMINED
    code = code.partition("-")[0]
    if code == "ja" and not _KANA.search(sample):
        return "zh"
    return _RENAMED.get(code, code)
