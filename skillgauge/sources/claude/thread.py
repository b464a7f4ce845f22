"""Folds the records of one speaker, the main agent or a subagent, into turns."""

from skillgauge.session import Call, Reply, Session, Tokens, Turn, add_tokens, clip
from skillgauge.skills.document import split_name
from skillgauge.sources.claude import tools
from skillgauge.sources.claude.background import Background
from skillgauge.sources.claude.commands import Commands
from skillgauge.sources.claude.loads import Loads
from skillgauge.sources.claude.records import Arguments, Attachment, Block, Message, Record, Usage
from skillgauge.sources.skill_reads import note_skill_reads
from skillgauge.sources.values import count, epoch, mapping, text, value_of

_ASIDES = ("<local-command-", "<bash-", "<system-reminder>", "<ide_", "Caveat: ")
_MACHINERY = ("<task-notification>", "<teammate-message", "Stop hook feedback")


class Thread:
    def __init__(self, key: str, commands: Commands, *, attended: bool, counted: set[str] | None) -> None:
        self.session = Session(key, "claude-code", 0, 0, {key: None})
        self._attended, self._counted = attended, counted
        self._replies: dict[str, Reply] = {}
        self._usage: dict[str, Usage] = {}
        self._callers: dict[str, Reply] = {}  # By the call's id, as a later row may repeat a call.
        self._waiting: dict[str, Call] = {}
        self._ranges: dict[str, Arguments] = {}  # Of reads of a SKILL.md, which may ask for a part.
        self._background = Background()
        self._loads = Loads(commands)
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
        session.project = session.project or record.cwd or ""
        content = message.content
        blocks = content if isinstance(content, list) else [] if content is None else [Block("text", content)]
        if record.type == "assistant":
            self._assistant(record, message, blocks, at, seconds)
        elif results := [block for block in blocks if block.type == "tool_result"]:
            self._close_calls(results, at, seconds)
        elif not record.isCompactSummary:
            texts = [block.text for block in blocks if block.type == "text"]
            if self._loads.command and texts:
                self.note_command_output(record, texts[0])
            self._user(
                record,
                "\n".join([t for t in texts if not t.startswith(_ASIDES)]),
                at,
                bool(blocks and not texts),
            )

    def note_attachment(self, record: Record, attachment: Attachment) -> None:
        """What was said while the agent worked, and files that a prompt named with @."""
        at, file = epoch(record.timestamp), attachment.filename or ""
        if attachment.type == "queued_command" and (said := text(value_of(attachment.prompt))):
            if said.startswith(_MACHINERY):
                self._background.note_report(said)
            elif self.session.turns:
                self.session.turns[-1].interject(said)
        elif attachment.type == "file" and file.endswith("SKILL.md") and self.session.turns:
            content = text(mapping(mapping(value_of(attachment.content)).get("file")).get("content"))
            call = Call(record.uuid or "", "Read", "read", file, status="ok")
            note_skill_reads(call, content, at, customary=False)
            if not (turn := self.session.turns[-1]).replies:  # Later ones restore files after a compaction.
                turn.loads += call.loads

    def note_command_output(self, record: Record, output: str) -> None:
        """A slash command that breaks as it loads never reaches the model."""
        if self._loads.command and output.startswith("<local-command-stderr>"):
            (name, arguments, key), at = self._loads.command, epoch(record.timestamp)
            call = Call(key, "Bash", "shell", "", output=clip(output.removesuffix("</local-command-stderr>")))
            if load := tools.broke_on_loading(call, name, key, "slash"):
                turn, self._loads.command = self._open(record, arguments, at), None
                turn.loads, turn.replies, turn.ending = [load], [Reply(at, calls=[call])], "finished"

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
        session, billed = self.session, []
        for key, reply in self._replies.items():
            if reply.tokens and (
                self._counted is None or self._counted.isdisjoint((key, self._in_family(key)))
            ):
                billed.append(reply.tokens)
        session.parts[session.id] = add_tokens(billed) if billed else None
        if self._counted is not None:
            self._counted.update(self._replies, map(self._in_family, self._replies))
        session.model = next((reply.model for reply in reversed(self._replies.values()) if reply.model), None)
        return session

    def _bill_of(self, record: Record, message: Message) -> str:
        """A gateway may give no request ids, and message ids that are not unique."""
        row = record.uuid or f"{self.session.id}/{len(self._replies)}"
        return f"{message.id or row}:{(message.id and record.requestId) or row}"

    def _in_family(self, key: str) -> str:
        """The key without its request id, which a side question changes as it replays the messages."""
        conversation, message = self.session.id.partition("/")[0], key.partition(":")[0]
        return f"{conversation}/{message}"

    def _turn(self, record: Record, at: float | None) -> Turn:
        """`stream-json` leaves the prompt out, so a turn may have to be made up."""
        if not self.session.turns or self.session.closed:
            self._open(record, "", at).human = False
        return self.session.turns[-1]

    def _open(self, record: Record, prompt: str, at: float | None, *, continues: bool = False) -> Turn:
        turns = self.session.turns
        if turns and turns[-1].ending == "open":
            turns[-1].ending = "finished" if continues or not turns[-1].replies else "interrupted"
        if not continues:
            self._background.running.clear()
        human, self.session.closed = self._attended and not continues, False
        turns.append(Turn(record.sessionId or self.session.id, prompt, at, human=human, continues=continues))
        return turns[-1]

    def _user(self, record: Record, text: str, at: float | None, is_picture: bool) -> None:
        injected = record.isMeta or record.isSynthetic or tools.is_skill_body(text)
        if injected and text:
            if unclaimed := self._loads.take(record, text):
                load, arguments = unclaimed
                waiting = self.session.turns and not (self._attended or self.session.turns[-1].replies)
                turn = self.session.turns[-1] if waiting else self._open(record, arguments, at)
                turn.loads += [load] if load else []
                return
        else:
            self._loads.command = None
        if text.startswith("[Request interrupted"):
            self._turn(record, at).ending = "interrupted"
        elif text.startswith(_MACHINERY):
            self._background.note_report(text)
            self._open(record, "", at, continues=True)
        elif injected or not (text or is_picture):
            return
        # A built-in such as /model has no text after it, and is no turn.
        elif not (text.startswith("<command-") and self._loads.note_command(record, text)):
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
            reply.bill = self._bill_of(record, message)
            turn.replies.append(reply)
            self._loads.launches = {}
        reply.seconds = None if seconds is None or reply.seconds is None else reply.seconds + seconds
        reply.at = at
        if record.attributionSkill:
            reply.skill = split_name(record.attributionSkill)[1]
        if (usage := message.usage) and usage != self._usage.get(key):
            self._usage[key] = usage
            _note_usage(reply, usage, message.id or "")
        for block in blocks:
            reply.written_size += len(block.text) + len(block.input)
            if block.type == "text":
                reply.text += block.text
            elif block.type == "tool_use" and self._callers.get(block.id) is not reply:
                self._open_call(block, reply)
        goes_on = reply.calls or not reply.text or message.stop_reason == "tool_use"
        turn.ending = "open" if goes_on else "finished"

    def _open_call(self, block: Block, reply: Reply) -> None:
        self._callers[block.id] = reply
        call, arguments = tools.open_call(block)
        if "SKILL.md" in call.target:
            self._ranges[call.id] = arguments
        reply.calls.append(call)
        self._waiting[call.id] = call
        if call.kind == "skill":
            self._loads.launches[call.id] = (call, arguments.args or "")

    def _close_calls(self, results: list[Block], at: float | None, seconds: float | None) -> None:
        """Results that come in one record share its time."""
        for block in results:
            if call := self._waiting.pop(block.tool_use_id, None):
                call.seconds = seconds and seconds / len(results)
                tools.close_call(call, block, at, self._ranges.pop(call.id, None))
                if call.status == "denied" and (said := tools.reason_given(call)):
                    self._callers[call.id].interjections.append(said)
                if call.background or self._background.running:
                    self._background.note_call(call)


def _note_usage(reply: Reply, usage: Usage, message_id: str) -> None:
    reply.tokens = usage.tokens()
    reply.terms, reply.side_calls = usage.terms(message_id), usage.advice()
    if usage.cache_creation:
        reply.lasting = min(usage.lasting(), reply.tokens.cache_write)
