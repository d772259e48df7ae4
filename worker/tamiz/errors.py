class TamizError(Exception):
    """Something that the operator can put right. The message says what, in one line."""
