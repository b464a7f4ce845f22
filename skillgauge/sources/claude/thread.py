"""Folds the records of one speaker, the main agent or a subagent, into turns."""

import re

from skillgauge.session import Call, Reply, Session, Tokens, Turn, add_tokens
from skillgauge.sources.claude import tools
from skillgauge.sources.claude.records import Block, Message, Record, Usage
from skillgauge.sources.values import count, epoch

_COMMAND = re.compile(r"<command-name>/?([^<\n]{1,200})</command-name>")
_ASIDES = ("<local-command-", "<bash-", "<system-reminder>", "<ide_", "Caveat: ")
_MACHINERY = ("<task-notification>", "<teammate-message", "Stop hook feedback")


class Thread:
    def __init__(self, key: str, *, attended: bool, counted: set[str] | None) -> None:
        self.session = Session(key, "claude-code", 0, 0, {key: None})
        self._attended, self._counted = attended, counted
        self._replies: dict[str, Reply] = {}
        self._usage: dict[str, Usage] = {}
        self._callers: dict[str, Reply] = {}  # By the call's id, as a later row may repeat a call.
        self._waiting: dict[str, Call] = {}
        self._launches: dict[str, tuple[Call, str]] = {}  # Skill calls whose text has yet to come.
        self._command: tuple[str, str, str] | None = None
        self._clock: float | None = None

    def add(self, record: Record, message: Message) -> None:
        at, seconds, session = epoch(record.timestamp), None, self.session
        if at:
            # Time runs on from the last record of either side, so that the parts add up to the whole.
            if before := self._clock:
                seconds = at - before if at >= before else 0
            else:
                session.started_at = at
            if at > session.last_at:
                session.last_at = at
            self._clock = at
        content = message.content
        blocks = content if isinstance(content, list) else [] if content is None else [Block("text", content)]
        if record.type == "assistant":
            self._assistant(record, message, blocks, at, seconds)
        elif results := [block for block in blocks if block.type == "tool_result"]:
            for block in results:
                if call := self._waiting.pop(block.tool_use_id, None):
                    call.seconds = seconds and seconds / len(results)
                    tools.close_call(call, block, at)
        elif not record.isCompactSummary:
            texts = [block.text for block in blocks if block.type == "text"]
            self._user(
                record,
                "\n".join([t for t in texts if not t.startswith(_ASIDES)]),
                at,
                bool(blocks and not texts),
            )

    def end_run(self, record: Record) -> None:
        """The `result` of a headless run has the true totals; its messages hold only early output counts."""
        turn = self._turn(record, None)
        turn.seconds = record.duration_ms and count(record.duration_ms) / 1000
        turn.ending = (
            "limit" if "max_" in (record.subtype or "") else "died" if record.is_error else "finished"
        )
        turn.error = turn.error or (record.subtype if record.is_error else None)
        self.session.closed = True
        replies = [reply for reply in turn.replies if reply.tokens]
        missing = (record.usage.tokens().output if record.usage else 0) - sum(
            r.tokens.output for r in replies if r.tokens
        )
        written = sum(reply.written_size + 1 for reply in replies)
        for reply in replies if missing > 0 else ():
            share = missing * (reply.written_size + 1) // written
            missing, written = missing - share, written - reply.written_size - 1
            reply.tokens, reply.estimated = add_tokens([reply.tokens or Tokens(), Tokens(output=share)]), True

    def finish(self) -> Session:
        session = self.session
        billed = [
            reply.tokens
            for key, reply in self._replies.items()
            if reply.tokens and key not in (self._counted or ())
        ]
        session.parts[session.id] = add_tokens(billed) if billed else None
        if self._counted is not None:
            self._counted.update(self._replies)
        session.model = next((reply.model for reply in reversed(self._replies.values()) if reply.model), None)
        return session

    def _turn(self, record: Record, at: float | None) -> Turn:
        """`stream-json` leaves the prompt out, so a turn may have to be made up."""
        if not self.session.turns:
            self._open(record, "", at).human = False
        return self.session.turns[-1]

    def _open(self, record: Record, prompt: str, at: float | None, *, continues: bool = False) -> Turn:
        turns = self.session.turns
        if turns and turns[-1].ending == "open":
            turns[-1].ending = "finished" if continues or not turns[-1].replies else "interrupted"
        human = self._attended and not continues
        turns.append(Turn(record.sessionId or self.session.id, prompt, at, human=human, continues=continues))
        return turns[-1]

    def _user(self, record: Record, text: str, at: float | None, is_picture: bool) -> None:
        command, self._command = self._command, None
        launch = self._launches.get(record.sourceToolUseID or next(iter(self._launches), ""))
        injected = record.isMeta or record.isSynthetic or tools.is_skill_body(text)
        if injected and text and launch and launch[0].status == "ok":
            call, arguments = self._launches.pop(launch[0].id)
            call.loads = (tools.loaded(call.target, text, arguments, call.id, by_tool=True),)
        elif injected and text and command:
            name, arguments, key = command
            self._open(record, arguments, at).loads.append(
                tools.loaded(name, text, arguments, key, by_tool=False)
            )
        elif text.startswith("[Request interrupted"):
            self._turn(record, at).ending = "interrupted"
        elif text.startswith(_MACHINERY):
            self._open(record, "", at, continues=True)
        elif injected or not (text or is_picture):
            return
        elif text.startswith("<command-") and (named := _COMMAND.search(text)):
            # A built-in such as /model has no text after it, and is no turn.
            arguments = text.partition("<command-args>")[2].partition("</command-args>")[0].strip()
            self._command = (named[1], arguments, record.uuid or "")
        else:
            self._open(record, text, at)

    def _assistant(
        self, record: Record, message: Message, blocks: list[Block], at: float | None, seconds: float | None
    ) -> None:
        turn = self._turn(record, at)
        if record.isApiErrorMessage:
            turn.ending, turn.error = "died", "".join(block.text for block in blocks)
        if record.isApiErrorMessage or message.model == "<synthetic>":
            return
        # One reply is spread over several rows, each repeating its usage: the last has the final count.
        key = (
            f"{message.id}:{record.requestId}"
            if message.id
            else record.uuid or f"{id(self)}:{len(self._replies)}"
        )
        if not (reply := self._replies.get(key)):
            reply = self._replies[key] = Reply(at, seconds=0, model=message.model)
            turn.replies.append(reply)
            self._launches = {}
        reply.seconds = None if seconds is None or reply.seconds is None else reply.seconds + seconds
        reply.at = at
        if message.usage and message.usage != self._usage.get(key):
            self._usage[key], reply.tokens = message.usage, message.usage.tokens()
        for block in blocks:
            reply.written_size += len(block.text) + len(block.input)
            if block.type == "text":
                reply.text += block.text
            elif block.type == "tool_use" and self._callers.get(block.id) is not reply:
                self._callers[block.id] = reply
                call, arguments = tools.open_call(block)
                reply.calls.append(call)
                self._waiting[call.id] = call
                if call.kind == "skill":
                    self._launches[call.id] = (call, arguments)
        goes_on = reply.calls or not reply.text or message.stop_reason == "tool_use"
        turn.ending = "open" if goes_on else "finished"
