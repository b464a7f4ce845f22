"""Where a use ends. It goes by the structure of the conversation, and knows nothing of outcomes or steps."""

from collections.abc import Sequence
from functools import lru_cache

from skillgauge.scoring import cues
from skillgauge.scoring.actions import Action, work_of
from skillgauge.scoring.prescribed import is_firm, runs_own_script, source_of, step_of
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

    def names(self) -> set[str]:
        return {task.load.name for task in self.tasks}

    def goes_on_for(self, later: Sequence[Turn]) -> int:
        """How many of the later turns are its own too, as far as can be told from here."""
        if not later:
            return 0
        last, following = self.turns[-1], later[0]
        if following.continues or self._is_attributed(following):
            return 1
        if len(self.turns) > MAX_TURNS or following.scheduled or following.loads:
            return 0
        exchange = Exchange(self.turns, self.actions, following, work_of(following), self._is_own)
        if exchange.is_redone(again=last in self.redone_in):
            self.redone_in.append(following)
            return 1
        return 0 if self._hands_over(following) else self._carries_on_for(later)

    def _carries_on_for(self, later: Sequence[Turn]) -> int:
        """The same, by how the last turn ended: cut off, with a question, or with neither."""
        last, following = self.turns[-1], later[0]
        if last.ending != "finished":
            return int(self._resumes(following))
        if cues.asks(last.answer):
            return self._until_next_command(later) or int(self._is_answered_by(following))
        return int(self._does_next_step(following) or self._is_in_dialogue(following))

    def _is_attributed(self, turn: Turn) -> bool:
        """The agent itself says that it is still following one of these skills."""
        return bool(turn.replies) and turn.replies[0].skill in self.names() and not _starts_afresh(turn)

    def _hands_over(self, turn: Turn) -> bool:
        """It opens with another skill, or with the same one and is neither an answer nor a go-ahead."""
        last, opening = self.turns[-1], _opening_skills(turn)
        if not opening:
            return False
        is_hanging = cues.asks(last.answer) if last.ending == "finished" else cues.assents(turn.prompt)
        return not (is_hanging and opening <= self.names())

    def _resumes(self, turn: Turn) -> bool:
        """After an interruption or an outage, the work is taken up again unless it was already delivered."""
        if len(self.turns) > 1 and not any(self.turns[-1].calls()):
            return True  # The person only broke into an answer.
        work = work_of(turn)
        if not work:
            return False
        if cues.assents(turn.prompt):
            return True
        has_commands = any(task.plan.snippets for task in self.tasks)
        return not self._has_delivered() and (not has_commands or any(map(self._is_own, work)))

    def _does_next_step(self, turn: Turn) -> bool:
        """With no question asked, the turn runs a required step that was still to do."""
        if not any(task.plan.procedures for task in self.tasks):
            return False
        steps = (step_of(task.plan, source) for source in self._fresh(turn) for task in self.tasks)
        return any(map(is_firm, steps)) and not self._has_delivered()

    def _until_next_command(self, later: Sequence[Turn]) -> int:
        """The turn, at the end of a chain of questions and talk, that runs a command still to do."""
        for count, turn in enumerate(later, start=1):
            if count > 1 and _starts_afresh(turn):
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
        if not (is_waiting and self._interviews()) or _builds(turn):
            return False
        has_artefact = any(edits(action) or delivery(action) for action in work_of(last))
        return not has_artefact or cues.asks(last.answer[-200:])

    def _interviews(self) -> bool:
        """A skill whose own commands have been run is a procedure, whatever it says of questions."""
        return any(_speaks_of_questions(task.text) for task in self.tasks) and not self._sources(self.actions)

    def _has_delivered(self) -> bool:
        return any(map(delivery, self.actions[-_LAST_ACTIONS:]))

    def _is_own(self, action: Action) -> bool:
        """It runs a command or a script of one of these skills."""
        return bool(self._sources([action])) or any(runs_own_script(name, action) for name in self.names())

    def _fresh(self, turn: Turn) -> set[Snippet]:
        """The skills' commands that the turn runs, and that had not worked before it."""
        ran = self._sources(work_of(turn))
        if ran:
            ran -= self._sources([action for action in self.actions if action.result == "ok"])
        return ran

    def _sources(self, actions: Sequence[Action]) -> set[Snippet]:
        """The skills' commands among these. Any job may look around."""
        telling = [action for action in actions if action.call.kind == "shell" and not action.looks]
        sources = (source_of(task.plan, action) for task in self.tasks for action in telling)
        return set(filter(None, sources))


@lru_cache(maxsize=256)
def _speaks_of_questions(skill: str) -> bool:
    return bool(_INTERVIEWS.search(skill))


def _builds(turn: Turn) -> bool:
    """It edits something other than a document."""
    return any(not file.endswith(_DOCUMENTS) for action in work_of(turn) for file in edits(action))


def _starts_afresh(turn: Turn) -> bool:
    """A skill comes with its prompt, or is the first thing that it loads."""
    return bool(turn.loads or _opening_skills(turn))


def _opening_skills(turn: Turn) -> set[str]:
    """Those that it loads before it does anything else."""
    first = next((call for call in turn.calls() if call.kind != "bookkeeping"), None)
    return {load.name for load in first.loads} if first else set()
