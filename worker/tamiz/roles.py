"""Who may do what. Each role can do all that those before it can."""

from typing import Literal, NamedTuple, get_args

from tamiz.errors import Forbidden

Role = Literal["scorer", "viewer", "moderator", "admin"]
AccountRole = Literal["viewer", "moderator", "admin"]
_ORDER = get_args(Role)


class Caller(NamedTuple):
    name: str
    """An account's, or `key:` and a key's."""
    role: Role
    blur: bool = False
    """Whether they want abuse hidden until they ask to see it."""

    def can(self, role: Role) -> bool:
        return _ORDER.index(self.role) >= _ORDER.index(role)

    def require(self, role: Role, purpose: str = "this") -> None:
        if not self.can(role):
            raise Forbidden(f"{purpose} needs the role {role}, and yours is {self.role}")
