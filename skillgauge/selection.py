"""Which part of the history a listing is about."""

import re
import unicodedata
from datetime import datetime
from math import inf
from typing import NamedTuple

from skillgauge.errors import SkillgaugeError
from skillgauge.ledger import midnight

_AGO = re.compile(r"(\d{1,5}) ?(h|hours?|d|days?|w|weeks?|小时|天|周)(?: ago|前)?")
_SECONDS = {"h": 3600, "小": 3600, "d": 86_400, "天": 86_400, "w": 7 * 86_400, "周": 7 * 86_400}
_NAMED = {"today": 0, "今天": 0, "yesterday": -1, "昨天": -1}
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)[日号]?(?:[ t](.+))?")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_PACKED = re.compile(r"(\d{4})(\d\d)(\d\d)")
_MONTH = re.compile(r"(\d{4})[-/.年](\d\d?)月?")
_IN_WORDS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


class Selection(NamedTuple):
    """From `since` up to, but without, `until`."""

    since: float = -inf
    until: float = inf
    agent: str | None = None

    def condition(self, time: str = "started_at") -> tuple[str, *tuple[object, ...]]:
        """For a table that has `agent` and this column, with the values."""
        tests = {f"{time} >= ?": self.since, f"{time} < ?": self.until, "agent = ?": self.agent}
        given = {test: value for test, value in tests.items() if value not in (None, -inf, inf)}
        return (" AND ".join(given) or "1", *given.values())


EVERYTHING = Selection()


def span_of(typed: str, now: float) -> tuple[float, float]:
    """The start and end of the local day or month that was typed. Both are the same for a moment."""
    words = " ".join(unicodedata.normalize("NFKC", typed).lower().replace(",", " ").split())
    if ago := _AGO.fullmatch(words):
        at = max(now - int(ago[1]) * _SECONDS[ago[2][0]], 0)
        return at, at
    if words in _NAMED:
        return midnight(now, _NAMED[words]), midnight(now, _NAMED[words] + 1)
    try:
        return _dated(words)
    except (ValueError, OverflowError, OSError):
        raise SkillgaugeError(
            "{typed!r} is no date; write one like 2026-03-31 or '2026-03-31 14:00', or an age like 7d",
            typed=typed,
        ) from None


def _dated(words: str) -> tuple[float, float]:
    if found := _YEAR_FIRST.fullmatch(words):
        day = datetime(int(found[1]), int(found[2]), int(found[3]))
        if not found[4]:
            return _whole(day)
        clock = re.sub(r"^\d:", r"0\g<0>", found[4].upper())
        at = datetime.fromisoformat(f"{day.date()}T{clock}").timestamp()
        return at, at
    if found := _PACKED.fullmatch(words):
        return _whole(datetime(int(found[1]), int(found[2]), int(found[3])))
    if found := _MONTH.fullmatch(words):
        year, month = int(found[1]), int(found[2])
        return datetime(year, month, 1).timestamp(), datetime(
            year + month // 12, month % 12 + 1, 1
        ).timestamp()
    if found := _YEAR_LAST.fullmatch(words):
        one, other, year = map(int, found.groups())
        low, high = sorted((one, other))
        if 0 < low < high <= 12:
            raise SkillgaugeError(
                "{words!r} is ambiguous; write {year}-{low:02}-{high:02} or {year}-{high:02}-{low:02}",
                words=words,
                year=year,
                low=low,
                high=high,
            )
        return _whole(datetime(year, low, high))
    for form in _IN_WORDS:
        try:
            return _whole(datetime.strptime(words, form))
        except ValueError:
            continue
    raise ValueError(words)


def _whole(day: datetime) -> tuple[float, float]:
    return day.timestamp(), midnight(day.timestamp(), 1)
