"""What every network predicts, in the order of its output columns."""

CATEGORIES = ("hate", "insult", "threat", "profanity")
TARGETS = ("at_person", "at_group")
SENTIMENTS = ("negative", "neutral", "positive")
ABUSE_HEADS = ("abusive", *CATEGORIES, *TARGETS)
"""Each is a yes or no of its own; the sentiments share one softmax."""
HEADS = (*ABUSE_HEADS, *SENTIMENTS)

ABUSIVE = HEADS.index("abusive")
THREAT = HEADS.index("threat")
ABUSE_COLUMNS = slice(0, len(ABUSE_HEADS))
CATEGORY_COLUMNS = slice(1, 1 + len(CATEGORIES))
TARGET_COLUMNS = slice(CATEGORY_COLUMNS.stop, len(ABUSE_HEADS))
SENTIMENT_COLUMNS = slice(len(ABUSE_HEADS), len(HEADS))
