"""Where a use ends. It goes by the structure of the conversation, and knows nothing of outcomes or steps."""

from collections.abc import Sequence
from functools import lru_cache

from skillgauge.scoring import cues
from skillgauge.scoring.actions import Action, actions_of, with_delegated
from skillgauge.scoring.prescribed import runs_own_script, source_of, step_of
from skillgauge.scoring.proofs import changes, delivery, edits
from skillgauge.scoring.redoing import Exchange
from skillgauge.scoring.task import Task
from skillgauge.session import Turn
from skillgauge.skills.snippets import Snippet
from skillgauge.skills.vocabulary import caseless

MAX_TURNS = 200
_LONGEST_QUESTION = 600  # A longer answer is a report, and a question at its end only offers more work.
_LAST_ACTIONS = 10
_INTERVIEWS = caseless(r"\bask\b[^.\n]{0,40}\bquestions?\b|\binterview|提问|追问|访谈")
_DOCUMENTS = (".md", ".txt", ".rst", ".docx", ".pdf", ".html")


class Job:
    """Skills that are at work together, and the turns that are theirs so far."""

    def __init__(self, tasks: list[Task], first: Turn) -> None:
        self.tasks = tasks
        self.turns: list[Turn] = []
        self.actions: list[Action] = []
        self.redone_in: list[Turn] = []
        self.add(first)

    def add(self, turn: Turn) -> None:
        self.turns.append(turn)
        self.actions += work_of(turn)

    def goes_on_for(self, later: Sequence[Turn]) -> int:
        """How many of the later turns are its own too, as far as can be told from here."""
        if not later or later[0].continues or self._is_attributed(later[0]):
            return len(later[:1])
        following = later[0]
        if len(self.turns) > MAX_TURNS or following.scheduled or following.loads:
            return 0
        exchange = Exchange(self.turns, self.actions, following, work_of(following), self._is_own)
        if exchange.is_redone(again=self.turns[-1] in self.redone_in):
            self.redone_in.append(following)
            return 1
        if self._hands_over(following):
            return 0
        if self.turns[-1].ending != "finished":
            return int(self._resumes(following))
        if not cues.asks(self.turns[-1].answer):
            return int(self._does_next_step(following) or self._is_in_dialogue(following))
        return self._until_next_command(later) or int(self._is_answered_by(following))

    def _is_attributed(self, turn: Turn) -> bool:
        """The agent itself says that it is still following one of these skills."""
        is_fresh = bool(turn.loads or _opening_skills(turn))
        return not is_fresh and any(reply.skill in self._names() for reply in turn.replies[:1])

    def _hands_over(self, turn: Turn) -> bool:
        """It opens with another skill, or with the same one and is neither an answer nor a go-ahead."""
        last, opening = self.turns[-1], _opening_skills(turn)
        is_hanging = cues.asks(last.answer) if last.ending == "finished" else cues.assents(turn.prompt)
        return bool(turn.loads or opening - self._names() or (opening and not is_hanging))

    def _resumes(self, turn: Turn) -> bool:
        """After an interruption or an outage, the work is taken up again unless it was already delivered."""
        if len(self.turns) > 1 and not any(self.turns[-1].calls()):
            return True  # The person only broke into an answer.
        work = work_of(turn)
        if not work or (self._has_delivered() and not cues.assents(turn.prompt)):
            return False
        has_commands = any(task.plan.snippets for task in self.tasks)
        return not has_commands or cues.assents(turn.prompt) or any(map(self._is_own, work))

    def _does_next_step(self, turn: Turn) -> bool:
        """With no question asked, the turn runs a required step that was still to do."""
        steps = (step_of(task.plan, source) for source in self._fresh(turn) for task in self.tasks)
        return not self._has_delivered() and any(step and step.required and step.tight for step in steps)

    def _until_next_command(self, later: Sequence[Turn]) -> int:
        """The turn, at the end of a chain of questions and talk, that runs a command still to do."""
        for count, turn in enumerate(later, start=1):
            if count > 1 and (turn.loads or _opening_skills(turn)):
                break
            if self._fresh(turn):
                return count
            if any(map(changes, work_of(turn))) and not cues.asks(turn.answer):
                break
        return 0

    def _is_answered_by(self, turn: Turn) -> bool:
        """The agent asked what it needed to begin, or was told to go on with undelivered work."""
        is_brief = len(self.turns[-1].answer) < _LONGEST_QUESTION or len(self.actions) <= 1
        if len(self.turns) == 1 and is_brief and not any(map(changes, self.actions)):
            return any(turn.calls()) or not cues.only_approves(turn.prompt)
        if self._interviews():
            return self._is_in_dialogue(turn)
        return cues.assents(turn.prompt) and not self._has_delivered()

    def _is_in_dialogue(self, turn: Turn) -> bool:
        """A skill that interviews the person ends at its artefact. Building the thing is another job."""
        last = self.turns[-1]
        is_waiting = any(cues.asks(earlier.answer) for earlier in self.turns[-2:])
        has_artefact = any(edits(action) or delivery(action) for action in work_of(last))
        builds = any(not file.endswith(_DOCUMENTS) for action in work_of(turn) for file in edits(action))
        is_open = not has_artefact or cues.asks(last.answer[-200:])
        return self._interviews() and is_waiting and is_open and not builds

    def _interviews(self) -> bool:
        """A skill whose own commands have been run is a procedure, whatever it says of questions."""
        return any(_speaks_of_questions(task.text) for task in self.tasks) and not self._sources(self.actions)

    def _has_delivered(self) -> bool:
        return any(map(delivery, self.actions[-_LAST_ACTIONS:]))

    def _names(self) -> set[str]:
        return {task.load.name for task in self.tasks}

    def _is_own(self, action: Action) -> bool:
        return bool(self._sources([action])) or any(runs_own_script(name, action) for name in self._names())

    def _fresh(self, turn: Turn) -> set[Snippet]:
        """The skills' commands that the turn runs, and that had not worked before it."""
        ran = self._sources(work_of(turn))
        return ran and ran - self._sources([action for action in self.actions if action.result == "ok"])

    def _sources(self, actions: Sequence[Action]) -> set[Snippet]:
        """The skills' commands among these. Any job may look around."""
        telling = [action for action in actions if action.call.kind == "shell" and not action.looks]
        return {source for task in self.tasks for a in telling if (source := source_of(task.plan, a))}


@lru_cache(maxsize=256)
def _speaks_of_questions(skill: str) -> bool:
    return bool(_INTERVIEWS.search(skill))


def work_of(turn: Turn) -> list[Action]:
    return actions_of(with_delegated(turn.calls()))


def _opening_skills(turn: Turn) -> set[str]:
    """Those that it loads before it does anything else."""
    first = next((call for call in turn.calls() if call.kind != "bookkeeping"), None)
    return {load.name for load in first.loads} if first else set()
