"""Folds the records of one rollout into turns."""

import posixpath
import re
from collections.abc import Iterator
from itertools import chain

from skillgauge.session import Call, Load, Reply, Session, Terms, Tokens, Turn, add_tokens, clip
from skillgauge.skills.document import split_name
from skillgauge.sources.codex import tools
from skillgauge.sources.codex.markup import without_markup
from skillgauge.sources.codex.records import (
    BOOKKEEPING,
    Info,
    Item,
    Payload,
    parts_of,
    reports_error,
    text_of,
)
from skillgauge.sources.codex.scripts import Result
from skillgauge.sources.skill_reads import join_reads, note_skill_reads, plugin_of
from skillgauge.sources.values import Json, count, mapping, text, value_of, word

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
        self.spawned: dict[str, str] = {}  # The id of the call that started each subagent.
        self._reply: Reply | None = None  # The model call whose tokens have yet to come.
        self._waiting: dict[str, tuple[list[Call], str, str]] = {}  # With the folder and the process polled.
        self._running: dict[str, list[Call]] = {}
        self._home = home
        self._failed: set[Call] = set()  # Calls whose output won't show that they did.
        self._phase: str | None = None  # Of the last message.
        self._marks_turns = False  # Early releases stored neither a turn's start nor its end.
        self._last_read: Load | None = None  # Only until another call ends.
        self._terms = Terms()
        self._total = Tokens()
        self._spent: list[Tokens] = []
        self._at: float | None = None
        self._clock: float | None = None

    def tick(self, at: float | None) -> None:
        self._at = at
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
            self._call_ended(payload)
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
            self._call(payload)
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
        return Tokens(*(max(now - then, 0) for now, then in zip(self._total, before, strict=True)))

    def finish(self) -> Session:
        self._end_unmarked()
        self.session.parts[self.session.id] = add_tokens(self._spent) if self._spent else None
        return self.session

    def _item_completed(self, item: Item) -> None:
        if item.type == "UserMessage":
            self._prompt(text_of(item.content))
        elif item.type == "CommandExecution":
            self._exited(item)
        elif item.type == "McpToolCall" and item.status == "failed":
            self._mcp_failed(item.id, text(item.tool))

    def _call_ended(self, event: Payload) -> None:
        """The end of a command or of an MCP call, told by an event of its own and not as an item."""
        if event.type == "exec_command_end":
            ended = Item(id=event.call_id, exit_code=event.exit_code, command=event.command)
            ended.aggregated_output = event.aggregated_output
            self._exited(ended)
        elif reports_error(event.result):
            self._mcp_failed(event.call_id, text(mapping(value_of(event.invocation)).get("tool")))

    def _turn_ended(self, event: Payload) -> None:
        turn = self._turn()
        if event.type == "turn_aborted":
            turn.ending = "interrupted"
        elif event.type == "error":
            if turn.ending == "open":
                turn.ending, turn.error = "died", text_of(event.message) or "error"
        else:
            error = text(mapping(event.error).get("message") or event.error)
            turn.error = error or (None if turn.answer else turn.error)
            turn.ending = "died" if turn.error else "finished"

    def _end_unmarked(self) -> None:
        for turn in self.session.turns[-1:]:
            if turn.ending == "open" and self._has_answered(turn):
                turn.ending = "finished"

    def _has_answered(self, turn: Turn) -> bool:
        """Where messages have no phase, an answer is a model call that is over and called no tool."""
        if self._phase:
            return self._phase == "final_answer" and bool(turn.replies) and not turn.replies[-1].calls
        return bool(turn.answer) and not (self._marks_turns and self._reply)

    def _take_back(self, prompts: int) -> None:
        for turn in reversed(self.session.turns):
            if prompts and not turn.superseded:
                turn.superseded, prompts = True, prompts - bool(turn.human or turn.prompt)

    def _lap(self) -> float | None:
        """Time runs on from the last record of either side, so that the parts add up to the whole."""
        before, at = self._clock, self._at
        self._clock = at
        return None if not (at and before) else at - before if at >= before else 0

    def _turn(self) -> Turn:
        return self.session.turns[-1] if self.session.turns else self._open(continues=False)

    def _open(self, *, continues: bool) -> Turn:
        self._end_unmarked()
        turns = self.session.turns
        if turns and turns[-1].ending == "open":
            turns[-1].ending = "finished" if continues else "interrupted"
        turns.append(Turn(self.session.id, "", self._at, human=False, continues=continues))
        self._reply, self._last_read, self._phase, self._clock = None, None, None, self._at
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
        end = message.rfind("</skill>") + len("</skill>")
        for found in _INJECTED.finditer(message, 0, end) if message.startswith("<skill>") else ():
            group, name = split_name(found[1].strip())
            folder = posixpath.dirname(found[2].replace("\\", "/"))
            load = Load(
                name, "slash", found[3].strip(), folder, group or plugin_of(folder), key=str(self._at)
            )
            self._turn().loads.append(load)

    def _say(self, message: Payload) -> None:
        reply = self._speaking()
        reply.text, self._phase = without_markup(text_of(message.content)), message.phase

    def _speaking(self) -> Reply:
        turn, seconds = self._turn(), self._lap()
        if not (reply := self._reply):
            reply = self._reply = Reply(self._at, model=self.session.model, terms=self._terms)
            turn.replies.append(reply)
            self._phase = None
        reply.at = self._at
        reply.seconds = reply.seconds if seconds is None else (reply.seconds or 0) + seconds
        return reply

    def _bill(self, tokens: Tokens) -> None:
        """A model call that left no item, such as a compaction, joins the reply before it."""
        self._spent.append(tokens)
        replies = self._turn().replies
        reply = replies[-1] if replies else self._speaking()
        reply.bill = reply.bill or f"{self.session.id}/{self._at}/{self._total.total or len(self._spent)}"
        reply.side_calls += ((self.session.model, tokens),) if reply.tokens else ()
        reply.tokens = add_tokens((reply.tokens, tokens)) if reply.tokens else tokens
        self._reply = None

    def _call(self, payload: Payload) -> None:
        given = mapping(payload.arguments or payload.action)
        calls = tools.open_calls(payload, given)
        self._speaking().calls += calls
        if payload.type in ("web_search_call", "image_generation_call"):  # The server ran it.
            calls[0].status, calls[0].seconds = "ok", 0
        else:
            polled = (
                tools.polled(payload, given) if len(calls) == 1 and calls[0].kind == "bookkeeping" else ""
            )
            self._waiting[payload.call_id or ""] = (calls, text(given.get("workdir")) or self.cwd, polled)

    def _unfinished(self) -> Iterator[list[Call]]:
        return chain((waiting[0] for waiting in self._waiting.values()), self._running.values())

    def _exited(self, ended: Item) -> None:
        """A command inside a script has an id of its own, so it is known by its text."""
        code, declined = ended.exit_code, ended.status == "declined"
        typed = text(ended.command[-1:] if isinstance(ended.command, list) else ended.command).strip()
        by_id = (calls[0] for calls in self._unfinished() if len(calls) == 1 and calls[0].id == ended.id)
        untold = (call for calls in self._unfinished() for call in calls if call.exit_code is None)
        by_text = (call for call in untold if typed and call.target == typed)
        if (declined or code is not None) and (call := next(chain(by_id, by_text), None)):
            call.status = "denied" if declined else "error" if code else "ok"
            call.exit_code = -1 if code is None else code
            call.output = clip(text_of(ended.aggregated_output))

    def _mcp_failed(self, key: str | None, tool: str) -> None:
        """Inside a script it has an id of its own, so it is known by its name."""
        calls = [call for calls in self._unfinished() for call in calls if call.kind != "shell"]
        by_id = (call for call in calls if call.id == key)
        by_name = (call for call in calls if tool and call.tool.endswith(re.sub(r"\W", "_", tool)))
        if call := next(chain(by_id, by_name), None):
            self._failed.add(call)

    def _result(self, payload: Payload) -> None:
        if not (waiting := self._waiting.pop(payload.call_id or "", None)):
            return
        calls, folder, polled = waiting
        if started := self._started(polled):  # The wait and the outcome are the command's.
            calls[0].status, calls[0].seconds = "ok", 0
            calls = started
        seconds = self._lap()
        output, results = tools.close_calls(calls, parts_of(payload.output))
        for call in calls:
            result = results.get(call)
            if process := (result and result.process) or (polled if call.status == "unknown" else ""):
                others = [other for other in self._running.get(process, ()) if other in calls]
                self._running[process] = [*others, call]
            if call in self._failed:
                call.status = "error"
            if seconds is not None:  # Before a refusal, the time was a person's.
                call.seconds = (call.seconds or 0) + (0 if call.status == "denied" else seconds / len(calls))
            if call.kind == "delegate" and (child := text(mapping(call.output).get("agent_id"))):
                self.spawned[child] = call.id
            elif "SKILL.md" in call.target and not call.loads:
                self._note_reads(call, result, output, folder)
        self._last_read = join_reads(self._last_read, calls[0].loads[0]) if len(calls[0].loads) == 1 else None

    def _started(self, process: str) -> list[Call]:
        """The calls that a poll waits for. A script may have printed a process's id in words of its own."""
        if not process or process in self._running:
            return self._running.pop(process, [])
        named = re.compile(rf"(?i)session\D{{0,20}}{re.escape(process)}\b")
        unknown = [call for call in self._turn().calls() if call.status == "unknown"]
        return [call for call in unknown if named.search(call.output)][-1:]

    def _note_reads(self, call: Call, own: Result | None, output: str, folder: str) -> None:
        seen = own.output if own else output
        note_skill_reads(call, seen, self._at, customary=True, cwd=folder, alone=bool(own), home=self._home)
