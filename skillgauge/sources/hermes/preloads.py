"""Skills that Hermes put in the system prompt, as for `-s`. Only our plugin's notes show them."""

from contextlib import suppress
from itertools import chain
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.session import Load, Session
from skillgauge.skills.document import split_name
from skillgauge.sources.base import lines
from skillgauge.sources.values import epoch, mapping, word


class Preloads:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._noted: dict[str, list[tuple[str, float]]] | None = None

    def forget(self) -> None:
        self._noted = None

    def has(self, session_id: str) -> bool:
        return bool(self._of(session_id))

    def _of(self, session_id: str) -> list[tuple[str, float]]:
        """Each skill's name, and when the first turn that had it began."""
        if self._noted is None:
            self._noted = {}
            with suppress(SourceError):
                for _, _, line in lines(self._file):
                    entry = mapping(line.decode(errors="replace"))
                    skill, at = word(entry.get("skill")), epoch(entry.get("at"))
                    if skill and at:
                        self._noted.setdefault(word(entry.get("session_id")), []).append((skill, at))
        return self._noted.get(session_id, [])

    def add_to(self, session: Session) -> None:
        """They are `weak`, since the skills that every session gets are reported in the same way."""
        if not session.turns:
            return
        for skill, at in chain.from_iterable(map(self._of, session.parts)):
            group, name = split_name(skill)
            distances = [abs((turn.at or session.started_at) - at) for turn in session.turns]
            turn = session.turns[distances.index(min(distances))]
            if all(load.name != name for load in turn.loads):
                turn.loads.append(Load(name, "auto", "", group=group, weak=True, partial=True))
