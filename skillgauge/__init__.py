"""Scores every use of an agent's skills from its history. These names are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skillgauge.api import score
    from skillgauge.errors import SkillgaugeError, SourceError
    from skillgauge.results import Cause, Evidence, Measured, Row, Use
    from skillgauge.settings import Price, Settings

__all__ = [
    "Cause",
    "Evidence",
    "Measured",
    "Price",
    "Row",
    "Settings",
    "SkillgaugeError",
    "SourceError",
    "Use",
    "score",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that a `tick` with nothing to do doesn't load the scorer."""
    if name in __all__:
        for module in ("errors", "settings", "results", "api"):
            if found := getattr(import_module(f"skillgauge.{module}"), name, None):
                return found
    raise AttributeError(f"module 'skillgauge' has no attribute {name!r}")
