"""The secrets that let a visitor in."""

import re
import secrets

from msgspec import Struct

from skillgauge.errors import SkillgaugeError


class Access(Struct, frozen=True):
    """All but a `token` that the user chose are new at each start, so an old tab or cookie opens nothing.

    A browser sends a cookie to every port of its host, where another user may be listening. So a browser's
    cookie is good only under `root`, a path that nobody else can guess, and our links stay under it.
    """

    token: str
    key: str
    """Stands for the token in cookies and files."""
    root: str
    cookie: str

    @classmethod
    def new(cls, chosen: str | None = None) -> "Access":
        if chosen and not re.fullmatch(r"[A-Za-z0-9_.~-]{16,}", chosen):
            raise SkillgaugeError("SKILLGAUGE_TOKEN must be 16 or more letters, digits, or any of _ . ~ -")
        return cls(
            token=chosen or secrets.token_urlsafe(24),
            key=secrets.token_urlsafe(24),
            root=f"/{secrets.token_hex(10)}",
            cookie=f"skillgauge_{secrets.token_hex(4)}",
        )

    def admits(self, offered: str | None) -> bool:
        given = (offered or "").encode()
        return any(secrets.compare_digest(given, secret.encode()) for secret in (self.token, self.key))
