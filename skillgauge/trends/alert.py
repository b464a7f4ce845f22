"""A change in a skill that its owner should hear of."""

from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct

from skillgauge import labels
from skillgauge.wording import Lang, Note, tr

Kind = Literal["worse", "costlier", "slower", "better", "environment", "model", "lint", "digest"]
_MONTHS = "January February March April May June July August September October November December"


class Alert(Struct):
    """`at` is when the change began; `use_id` is the use with which it became plain."""

    id: str
    skill: str
    kind: Kind
    at: float
    detected_at: float
    parts: list[Note]
    diff: str | None = None
    version: str | None = None
    use_id: str | None = None
    # These two are not stored, but found whenever it is shown.
    state: Literal["open", "fixed", "dismissed"] | None = None
    finding: str | None = None

    def detail(self, lang: Lang) -> str:
        day = datetime.fromtimestamp(self.at, UTC).astimezone()
        date = f"{day.month}月{day.day}日" if lang == "zh" else f"{day.day} {_MONTHS.split()[day.month - 1]}"
        return "".join(
            tr(lang, part.template, **{"skill": self.skill, "date": date, **part.values})
            for part in self.parts
        )

    @property
    def command(self) -> str:
        """Where to look next."""
        if self.kind == "digest":
            return "skillgauge skills"
        if self.finding and self.state == "open":
            return f"skillgauge findings {self.finding}"
        verb = "evaluate" if self.kind in ("lint", "environment") else "history"
        return f"skillgauge {verb} {labels.shell_word(self.skill)}"

    def as_json(self, lang: Lang) -> dict[str, Any]:
        return {
            "id": self.id,
            "skill_name": self.skill,
            "kind": self.kind,
            "at": labels.iso(self.at),
            "detected_at": labels.iso(self.detected_at),
            "detail": self.detail(lang),
            "diff": self.diff,
            "version": self.version,
            "use": self.use_id,
            "state": self.state,
            "finding": self.finding,
            "command": self.command,
        }
