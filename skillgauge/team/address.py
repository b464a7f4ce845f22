"""The team's server as an address whose password no message shows."""

import re
from typing import Any

from skillgauge.errors import MissingExtraError, SkillgaugeError
from skillgauge.redact import MASK, excerpt

_LIMITS: dict[str, Any] = {"connect_timeout": 10, "tcp_user_timeout": 60_000, "keepalives_idle": 20}


class Address:
    def __init__(self, url: str) -> None:
        try:
            import psycopg
        except ImportError:
            raise MissingExtraError("team") from None
        try:
            options = psycopg.conninfo.conninfo_to_dict(url)
        except psycopg.Error:
            options = {}
        # An unescaped @ or / puts a part of the password where messages quote it.
        spilled = "@" in f"{options.get('host')}{options.get('dbname')}"
        if not options or spilled or not re.fullmatch(r"[\d,]*", str(options.get("port", ""))):
            raise SkillgaugeError(
                "the team's URL is not like postgresql://user:password@host/database; in a password, "
                "write @ as %40, / as %2F and % as %25"
            )
        self._password = str(options.get("password", ""))
        self.conninfo = psycopg.conninfo.make_conninfo("", **(_LIMITS | options))

    def fault(self, error: BaseException) -> SkillgaugeError:
        said = str(error.__cause__ or error)
        said = said.replace(self._password, MASK) if self._password else said
        return SkillgaugeError("the team's server: {said}", said=excerpt(said, 200))
