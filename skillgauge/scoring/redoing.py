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
        if self._has_delivered():
            return self._replaces_delivery() or (not self._answers_a_question() and self._has_two_signs())
        if self._answers_a_question():
            return False
        if self._repeats_request() or self._returns_to_hidden_error():
            return True
        return (again and self._reworks()) or self._has_two_signs()

    def _has_delivered(self) -> bool:
        return any(map(delivery, self.before))

    def _has_changed_something(self) -> bool:
        return any(map(changes, self.before))

    def _answers_a_question(self) -> bool:
        """Nothing has been done yet, so a "no" is part of a dialogue."""
        return not self._has_changed_something() and cues.asks(self.turns[-1].answer[-200:])

    def _has_two_signs(self) -> bool:
        """Of three: the person complains, the agent concedes, and the same work is done again."""
        in_words = self._complains() + self._is_conceded()
        return in_words == 2 or (in_words == 1 and self._reworks())

    def _repeats_request(self) -> bool:
        """Soon after work was done, the person asks for it again in the same words."""
        if not (self._comes_soon() and _is_same_request(self.turns[0].prompt, self.turn.prompt)):
            return False
        # An agent that loads the skill anew for it, after clean work, takes it for another job.
        loads_anew = any(call.loads for call in self.turn.calls())
        was_clean = all(action.result == "ok" for action in self.before)
        return self._has_changed_something() and not (loads_anew and was_clean)

    def _comes_soon(self) -> bool:
        last = self.turns[-1]
        ended = last.replies[-1].at if last.replies else last.at
        return not (ended and self.turn.at) or self.turn.at - ended < _SOON

    def _replaces_delivery(self) -> bool:
        """Before anything new is made, what was just delivered is taken back or revised."""
        deliveries = list(filter(delivery, self.before))
        for action in self.after:
            if _takes_back(action):
                return any(earlier.command.program == "git" for earlier in deliveries)
            if said := delivery(action):
                return _revises(action) and any(said in earlier.call.output for earlier in deliveries)
            if edits(action):
                break
        return False

    def _returns_to_hidden_error(self) -> bool:
        """A command of the skill failed behind an exit code of 0, and the agent is sent back to it."""
        hidden = [
            action for action in self.before if action.result == "failed" and action.call.status == "ok"
        ]
        failed = {_verb(action) for action in hidden if self.is_own(action)}
        if not failed:
            return False
        failed -= {_verb(action) for action in self.before if action.result == "ok"}
        return any(_verb(action) in failed for action in self.after)

    def _complains(self) -> bool:
        """The person pastes an error, or briefly objects. Asking for one more thing is no complaint."""
        said = self.turn.prompt
        if cues.adds(said):
            return False
        if _STATUS.match(said) or states_failure(said):
            return True
        if len(said) >= _LONGEST_COMPLAINT:
            return False
        return cues.objects(said) or (cues.has_reservation(said) and not cues.asks(self.turns[-1].answer))

    def _is_conceded(self) -> bool:
        """The agent owns up at the start of the turn, or at its end."""
        replies = self.turn.replies
        first_and_last = {replies[0].text, replies[-1].text} if replies else set()
        return any(map(cues.concedes, first_and_last))

    def _reworks(self) -> bool:
        """The same file is edited again, or the skill's commands or the same ones are run again."""
        files = {file for action in self.before for file in edits(action)}
        run = {action.command.text for action in filter(changes, self.before) if action.call.kind == "shell"}
        return any(
            files.intersection(edits(action)) or action.command.text in run or self.is_own(action)
            for action in self.after
        )


def _is_same_request(first: str, second: str) -> bool:
    """Nearly the same words, and the very same numbers."""
    first, second = cues.own_words(first)[:300].lower(), cues.own_words(second)[:300].lower()
    if len(first) <= 5 or re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False
    matcher = SequenceMatcher(None, first, second)
    return matcher.quick_ratio() >= _SAME_WORDS and matcher.ratio() >= _SAME_WORDS  # The first is a bound.


def _takes_back(action: Action) -> bool:
    """It amends, reverts or resets a commit. What its message says doesn't count."""
    command = action.command
    return command.program == "git" and bool(_TAKES_BACK.search(command.text[:100].partition(" -m")[0]))


def _revises(action: Action) -> bool:
    return bool(_REVISING.search(" ".join([action.call.tool, *action.command.words[:3]])))


def _verb(action: Action) -> tuple[str, ...]:
    return (action.command.program, *filter(_SUBCOMMAND.fullmatch, action.command.words[:1]))
