"""Whether a person's message has the work before it done over. No wording shows that by itself."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from skillgauge.scoring import cues
from skillgauge.scoring.actions import Action
from skillgauge.scoring.errors import states_failure
from skillgauge.scoring.proofs import changes, delivery, edits
from skillgauge.session import Turn

_SAME_WORDS = 0.95
_SOON = 5 * 60  # Later than this, the same words ask for the same job anew.
_LONGEST_COMPLAINT = 400
_SUBCOMMAND = re.compile(r"[a-z-]+")
_STATUS = re.compile(r"\W*(?:HTTP )?[45]\d\d [A-Z]")
_TAKES_BACK = re.compile(r"--amend|\brevert\b|\breset\b.*HEAD[~^]")
_REVISING = re.compile(r"(?<![a-z])(?:update|edit)(?![a-z])|\bPATCH\b")


class Exchange(NamedTuple):
    """`before` is the work of a job's `turns`, and `after` that of the `turn` which follows them."""

    turns: Sequence[Turn]
    before: Sequence[Action]
    turn: Turn
    after: Sequence[Action]
    is_own: Callable[[Action], bool]

    def is_redone(self, *, again: bool) -> bool:
        """`again`: the last turn was itself a second try."""
        if not self.turn.human or self.turns[-1].ending != "finished":
            return False
        delivered, changed = any(map(delivery, self.before)), any(map(changes, self.before))
        if self._replaces_delivery() if delivered else self._repeats_request() and changed:
            return True
        if cues.asks(self.turns[-1].answer[-200:]) and not changed:
            return False  # A "no" in a dialogue is an answer.
        reworks = self._reworks()
        if not delivered and ((again and reworks) or self._returns_to_hidden_error()):
            return True
        return self._complains() + self._is_conceded() + reworks > 1

    def _repeats_request(self) -> bool:
        """An agent that loads the skill anew for it, after clean work, takes it for another job."""
        last, turn = self.turns[-1], self.turn
        if any(call.loads for call in turn.calls()) and all(action.result == "ok" for action in self.before):
            return False
        asked, again = (cues.own_words(one.prompt)[:300].lower() for one in (self.turns[0], turn))
        ended = last.replies[-1].at if last.replies else last.at
        is_soon = not (ended and turn.at) or turn.at - ended < _SOON
        is_alike = len(asked) > 5 and SequenceMatcher(None, asked, again).ratio() >= _SAME_WORDS
        return is_soon and is_alike and re.findall(r"\d+", asked) == re.findall(r"\d+", again)

    def _replaces_delivery(self) -> bool:
        """Before anything new is made, what was just delivered is taken back or revised."""
        for action in self.after:
            command, tool = action.command, action.call.tool
            if command.program == "git" and _TAKES_BACK.search(command.text[:100].partition(" -m")[0]):
                return any(one.command.program == "git" and delivery(one) for one in self.before)
            if said := delivery(action):
                is_known = any(said in one.call.output for one in self.before if delivery(one))
                return is_known and bool(_REVISING.search(" ".join([tool, *command.words[:3]])))
            if edits(action):
                break
        return False

    def _returns_to_hidden_error(self) -> bool:
        """A command of the skill failed behind an exit code of 0, and the agent is sent back to it."""
        hidden = (a for a in self.before if a.result == "failed" and a.call.status == "ok" and self.is_own(a))
        failed = {_verb(action) for action in hidden} - {_verb(a) for a in self.before if a.result == "ok"}
        return any(_verb(action) in failed for action in self.after)

    def _complains(self) -> bool:
        said = self.turn.prompt
        if cues.adds(said):
            return False
        has_reservation = cues.has_reservation(said) and not cues.asks(self.turns[-1].answer)
        return (
            states_failure(said)
            or bool(_STATUS.match(said))
            or ((cues.objects(said) or has_reservation) and len(said) < _LONGEST_COMPLAINT)
        )

    def _is_conceded(self) -> bool:
        return any(cues.concedes(reply.text) for reply in (*self.turn.replies[:1], *self.turn.replies[-1:]))

    def _reworks(self) -> bool:
        """The same file is edited again, or the skill's commands or the same ones are run again."""
        files = {file for action in self.before for file in edits(action)}
        run = {
            action.command.text for action in self.before if changes(action) and action.call.kind == "shell"
        }
        return any(
            files.intersection(edits(a)) or self.is_own(a) or a.command.text in run for a in self.after
        )


def _verb(action: Action) -> tuple[str, ...]:
    return (action.command.program, *filter(_SUBCOMMAND.fullmatch, action.command.words[:1]))
