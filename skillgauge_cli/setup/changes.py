"""Runs the parts' steps, and tells the person what they did."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from skillgauge.errors import SkillgaugeError
from skillgauge_cli.setup.part import Check


class Changes(Struct):
    """Tells each change as it is made. A part that fails holds up no other."""

    say: Callable[[str], None]
    complain: Callable[[Exception], None]
    failed: bool = False

    def make(self, steps: Iterable[Iterator[str]]) -> bool:
        changed = False
        for step in steps:
            try:
                for sentence in step:
                    self.say(sentence)
                    changed = True
            except (SkillgaugeError, OSError) as error:
                self.complain(error)
                self.failed = True
        return changed

    def point_out(self, check: Check | None) -> None:
        if check:
            self.say(f"{check.detail} {check.fix or ''}".rstrip())
