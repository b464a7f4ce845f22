"""Figures and fixed terms as a person reads them."""

import re
import shlex
from datetime import UTC, datetime
from typing import Protocol

from skillgauge.wording import Lang, note

UNKNOWN = "–"
AGENTS = {"hermes": "Hermes", "claude-code": "Claude Code", "codex": "Codex"}
_TERMS = {
    "verified": note("verified"),
    "unverified": note("unverified"),
    "failed": note("failed"),
    "interrupted": note("interrupted"),
    "corrected": note("corrected"),
    "open": note("open"),
    "fixed": note("fixed"),
    "dismissed": note("dismissed"),
    "idle": note("idle"),
    "unknown": note("unknown"),
    "skill": note("skill"),
    "model": note("model"),
    "environment": note("environment"),
    "effectiveness": note("effectiveness"),
    "efficiency": note("efficiency"),
    "cost": note("cost"),
    "keep": note("keep"),
    "fix": note("fix"),
    "retire": note("retire"),
    "critical": note("critical"),
    "high": note("high"),
    "medium": note("medium"),
    "low": note("low"),
}


def term(name: str | None, lang: Lang) -> str:
    return _TERMS[name].render(lang) if name in _TERMS else name or UNKNOWN


def score(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.1f}"


def usd(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    decimals = 2 if value >= 1 else 3 if value >= 0.01 else 4
    return f"${value:.{decimals}f}"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}"


class _Rated(Protocol):
    @property
    def success_rate(self) -> float | None: ...

    @property
    def success_interval(self) -> tuple[float, float] | None: ...


def success(figures: _Rated) -> str:
    if not figures.success_interval:
        return UNKNOWN
    low, high = figures.success_interval
    return f"{percent(figures.success_rate)} ({100 * low:.0f}–{high:.0%})"


def tokens(count: float | None) -> str:
    if count is None:
        return UNKNOWN
    if count >= 999_500:
        return f"{count / 1e6:.1f}M"
    return f"{count / 1e3:.0f}k" if count >= 10_000 else f"{count:.0f}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return UNKNOWN
    return f"{milliseconds / 60_000:.0f} min" if milliseconds >= 600_000 else f"{milliseconds / 1000:.1f} s"


def iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def local_time(at: float | None) -> str:
    return UNKNOWN if at is None else datetime.fromtimestamp(at, UTC).astimezone().strftime("%Y-%m-%d %H:%M")


def shell_word(name: str) -> str:
    """A name as it can be pasted into a command."""
    return name if re.fullmatch(r"[\w.@:+-]+", name) else shlex.quote(name)
