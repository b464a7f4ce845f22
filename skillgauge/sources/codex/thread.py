"""Folds the records of one rollout into turns."""

import posixpath
import re

from skillgauge.session import Load, Reply, Session, Terms, Tokens, Turn, add_tokens
from skillgauge.skills.document import split_name
from skillgauge.sources.codex.calls import Calls
from skillgauge.sources.codex.markup import without_markup
from skillgauge.sources.codex.records import BOOKKEEPING, Info, Item, Payload, text_of
from skillgauge.sources.skill_reads import plugin_of
from skillgauge.sources.values import Json, count, mapping, text, word

_INJECTED = re.compile(
    r"<skill>\s*<name>([^<\n]+)</name>\s*<path>([^<\n]*)</path>(.*?)</skill>\s*(?=<skill>|\Z)", re.DOTALL
)
_OWN_WORDS = re.compile(r"\n## My request(?: for Codex)?:\s*")
_OWN_SERVERS = ("ollama", "ollama-chat", "lmstudio", "oss")
_CALLS = frozenset(
    ("function_call", "custom_tool_call", "local_shell_call", "web_search_call", "image_generation_call")
)


class Thread:
    def __init__(self, key: str, home: str = "") -> None:
        self.session = Session(key, "codex", 0, 0, {key: None})
        self.attended = True
        self.cwd = ""
        self.at: float | None = None  # Of the record in hand.
        self._calls = Calls(home)
        self.spawned = self._calls.spawned
        self._reply: Reply | None = None  # The model call whose tokens have yet to come.
        self._phase: str | None = None  # Of the last message.
        self._marks_turns = False  # Early releases stored neither a turn's start nor its end.
        self._terms = Terms()
        self._total = Tokens()
        self._spent: list[Tokens] = []
        self._clock: float | None = None

    def tick(self, at: float | None) -> None:
        self.at = at
        if at:
            session = self.session
            if not session.started_at:
                session.started_at = at
            if at > session.last_at:
                session.last_at = at

    def note_settings(self, settings: Json) -> None:
        """Those that bear on the price. They hold until they are set again."""
        if provider := word(settings.get("model_provider_id")):
            self._terms = self._terms._replace(provider=provider)
            self.session.list_priced = provider not in _OWN_SERVERS
        if "service_tier" in settings:
            tier = word(settings["service_tier"])
            self._terms = self._terms._replace(tier="" if tier in ("default", "auto") else tier)

    def event(self, payload: Payload) -> None:
        """Most events repeat response items, and are passed over."""
        kind = payload.type
        if kind == "token_count":
            if tokens := self.new_tokens(payload.info):
                self._bill(tokens)
        elif kind in ("task_started", "turn_started"):
            self._marks_turns = True
            self._open(continues=False)
        elif kind == "user_message":
            self._prompt(text_of(payload.message))
        elif kind == "item_completed" and payload.item:
            self._item_completed(payload.item)
        elif kind in ("exec_command_end", "mcp_tool_call_end"):
            self._calls.note_end_event(payload)
        elif kind in ("task_complete", "turn_complete", "turn_aborted", "error"):
            self._turn_ended(payload)
        elif kind == "thread_rolled_back":
            self._take_back(count(payload.num_turns))
        elif kind == "sub_agent_activity" and payload.agent_thread_id:
            self.spawned.setdefault(payload.agent_thread_id, payload.event_id or "")

    def item(self, payload: Payload) -> bool:
        """Whether its type is known."""
        kind = payload.type
        if kind == "reasoning":
            self._speaking()
        elif kind in _CALLS:
            self._speaking().calls += self._calls.open(payload, self.cwd)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self._result(payload)
        elif kind == "message" and payload.role == "assistant":
            self._say(payload)
        elif kind == "message":
            if payload.role == "user" and b"<skill>" in bytes(payload.content):
                self._inject(text_of(payload.content).lstrip())
        else:
            return kind == "agent_message" or kind in BOOKKEEPING
        return True

    def new_tokens(self, info: Info | None) -> Tokens | None:
        """A running total that did not move is no new model call."""
        if not info:
            return None
        before = self._total
        if info.total_token_usage:
            self._total = info.total_token_usage.tokens()
            if self._total == before:
                return None
        if info.last_token_usage:
            return info.last_token_usage.tokens()
        return self._total.less(before)

    def finish(self) -> Session:
        self._end_unmarked()
        self.session.parts[self.session.id] = add_tokens(self._spent) if self._spent else None
        return self.session

    def _item_completed(self, item: Item) -> None:
        if item.type == "UserMessage":
            self._prompt(text_of(item.content))
        else:
            self._calls.note_end_item(item)

    def _turn_ended(self, event: Payload) -> None:
        turn = self._turn()
        if event.type == "turn_aborted":
            turn.ending = "interrupted"
        elif event.type == "error":
            if turn.ending == "open":
                turn.ending, turn.error = "died", text_of(event.message) or "error"
        else:
            if error := text(mapping(event.error).get("message") or event.error):
                turn.error = error
            elif turn.answer:  # It got over an earlier error.
                turn.error = None
            turn.ending = "died" if turn.error else "finished"

    def _end_unmarked(self) -> None:
        """A last turn whose end was not recorded is finished all the same once it has its answer."""
        turns = self.session.turns
        if turns and turns[-1].ending == "open" and self._has_answered(turns[-1]):
            turns[-1].ending = "finished"

    def _has_answered(self, turn: Turn) -> bool:
        """Where messages have no phase, an answer is a model call that is over and called no tool."""
        if self._phase:
            return self._phase == "final_answer" and bool(turn.replies) and not turn.replies[-1].calls
        return bool(turn.answer) and not (self._marks_turns and self._reply)

    def _take_back(self, prompts: int) -> None:
        """The last so many prompts that still stand, and every turn after them."""
        for turn in reversed(self.session.turns):
            if prompts and not turn.superseded:
                turn.superseded = True
                if turn.human or turn.prompt:
                    prompts -= 1

    def _lap(self) -> float | None:
        """Time runs on from the last record of either side, so that the parts add up to the whole."""
        before, at = self._clock, self.at
        self._clock = at
        if not at or not before:
            return None
        return at - before if at >= before else 0

    def _turn(self) -> Turn:
        return self.session.turns[-1] if self.session.turns else self._open(continues=False)

    def _open(self, *, continues: bool) -> Turn:
        self._end_unmarked()
        turns = self.session.turns
        if turns and turns[-1].ending == "open":
            turns[-1].ending = "finished" if continues else "interrupted"
        turns.append(Turn(self.session.id, "", self.at, human=False, continues=continues))
        self._reply, self._phase, self._clock = None, None, self.at
        self._calls.forget_last_read()
        return turns[-1]

    def _prompt(self, prompt: str) -> None:
        """Words typed while the agent works steer the task in hand."""
        turn = self._turn()
        if prompt.startswith("# "):  # An editor puts the open files first.
            prompt = _OWN_WORDS.split(prompt)[-1]
        if turn.replies or turn.ending != "open":
            turn = self._open(continues=turn.ending == "open" and not self._has_answered(turn))
        turn.prompt, turn.human = f"{turn.prompt}\n{prompt}".strip(), self.attended

    def _inject(self, message: str) -> None:
        """Codex sends the skills that a prompt named as a message of their own."""
        if not message.startswith("<skill>"):
            return
        end = message.rfind("</skill>") + len("</skill>")
        for qualified, file, body in _INJECTED.findall(message, 0, end):
            group, name = split_name(qualified.strip())
            folder = posixpath.dirname(file.replace("\\", "/"))
            load = Load(name, "slash", body.strip(), folder, group or plugin_of(folder), key=str(self.at))
            self._turn().loads.append(load)

    def _say(self, message: Payload) -> None:
        reply = self._speaking()
        reply.text, self._phase = without_markup(text_of(message.content)), message.phase

    def _speaking(self) -> Reply:
        """The model call that the record in hand is part of, which gains the time since the last record."""
        turn, seconds = self._turn(), self._lap()
        if not self._reply:
            self._reply = Reply(self.at, model=self.session.model, terms=self._terms)
            turn.replies.append(self._reply)
            self._phase = None
        reply = self._reply
        reply.at = self.at
        if seconds is not None:
            reply.seconds = (reply.seconds or 0) + seconds
        return reply

    def _bill(self, tokens: Tokens) -> None:
        """A model call that left no item, such as a compaction, joins the reply before it."""
        self._spent.append(tokens)
        replies = self._turn().replies
        reply = replies[-1] if replies else self._speaking()
        reply.bill = reply.bill or f"{self.session.id}/{self.at}/{self._total.total or len(self._spent)}"
        if reply.tokens:
            reply.side_calls += ((self.session.model, tokens),)
            reply.tokens = add_tokens((reply.tokens, tokens))
        else:
            reply.tokens = tokens
        self._reply = None

    def _result(self, payload: Payload) -> None:
        if self._calls.awaits(payload):
            self._calls.close(payload, self._turn(), self.at, self._lap())
