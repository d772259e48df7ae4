class TamizError(Exception):
    """Something that the operator can put right. The message says what, in one line."""


class Unavailable(TamizError):
    """A server is away. The same request may succeed later."""


class BadRequest(TamizError):
    """What was asked for makes no sense as it stands."""


class NotFound(TamizError):
    pass


class Forbidden(TamizError):
    """The caller's role does not allow it."""


class Conflict(TamizError):
    """Things have changed since the caller last looked."""


class TooMany(TamizError):
    """A limit on rate was reached. The same request may succeed later."""
