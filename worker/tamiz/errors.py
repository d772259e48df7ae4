class TamizError(Exception):
    """Something that the operator can put right. The message says what, in one line."""


class Unavailable(TamizError):
    """A server is away. The same request may succeed later."""
