"""Folds the records of one speaker, the main agent or a subagent, into turns."""

from skillgauge.session import Call, Ending, Reply, Session, Turn, clip
from skillgauge.skills.document import split_name
from skillgauge.sources.claude import tools
from skillgauge.sources.claude.background import Background
from skillgauge.sources.claude.commands import Commands
from skillgauge.sources.claude.loads import Loads, Unclaimed
from skillgauge.sources.claude.records import Arguments, Attachment, Block, Message, Record
from skillgauge.sources.claude.replies import Replies, top_up_output
from skillgauge.sources.skill_reads import note_skill_reads
from skillgauge.sources.values import count, epoch, mapping, text, value_of

_ASIDES = ("<local-command-", "<bash-", "<system-reminder>", "<ide_", "Caveat: ")
_MACHINERY = ("<task-notification>", "<teammate-message", "Stop hook feedback")


class Thread:
    def __init__(self, key: str, commands: Commands, *, attended: bool, counted: set[str] | None) -> None:
        self.session = Session(key, "claude-code", 0, 0, {key: None})
        self._attended, self._counted = attended, counted
        self._replies = Replies(key)
        self._callers: dict[str, Reply] = {}  # By the call's id, as a later row may repeat a call.
        self._waiting: dict[str, Call] = {}
        self._ranges: dict[str, Arguments] = {}  # Of reads of a SKILL.md, which may ask for a part.
        self._background = Background()
        self._loads = Loads(commands)
        self._clock: float | None = None

    def add(self, record: Record, message: Message) -> None:
        at = epoch(record.timestamp)
        seconds = self._lap(at) if at else None
        if not self.session.project:
            self.session.project = record.cwd or ""
        content = message.content
        blocks = [Block("text", content)] if isinstance(content, str) else content or []
        if record.type == "assistant":
            self._assistant(record, message, blocks, at, seconds)
        elif results := [block for block in blocks if block.type == "tool_result"]:
            self._close_calls(results, at, seconds)
        elif not record.isCompactSummary:
            self._user(record, blocks, at)

    def note_attachment(self, record: Record, attachment: Attachment) -> None:
        if attachment.type == "queued_command":
            self._note_queued(text(value_of(attachment.prompt)))
        elif attachment.type == "file" and (attachment.filename or "").endswith("SKILL.md"):
            self._note_named_file(record, attachment)

    def note_command_output(self, record: Record, output: str) -> None:
        """A slash command that breaks as it loads never reaches the model."""
        command = self._loads.command
        if not command or not output.startswith("<local-command-stderr>"):
            return
        call = Call(
            command.key, "Bash", "shell", "", output=clip(output.removesuffix("</local-command-stderr>"))
        )
        if load := tools.broke_on_loading(call, command.name, command.key, "slash"):
            at = epoch(record.timestamp)
            self._loads.command = None
            turn = self._open(record, command.arguments, at)
            turn.loads, turn.replies, turn.ending = [load], [Reply(at, calls=[call])], "finished"

    def end_run(self, record: Record) -> None:
        """The `result` of a headless run has the true totals; its messages hold only early output counts."""
        turn = self._turn(record, None)
        turn.seconds = record.duration_ms and count(record.duration_ms) / 1000
        turn.ending = _ending_of_run(record)
        if record.is_error and not turn.error:
            turn.error = record.subtype
        if record.usage:
            top_up_output(turn, record.usage.tokens().output)
        self.session.closed = True

    def finish(self) -> Session:
        session = self.session
        session.parts[session.id] = self._replies.claim_tokens(self._counted)
        session.model = self._replies.last_model()
        return session

    def _lap(self, at: float) -> float | None:
        """Time runs on from the last record of either side, so that the parts add up to the whole."""
        session, before = self.session, self._clock
        self._clock = at
        if at > session.last_at:
            session.last_at = at
        if not before:
            session.started_at = at
            return None
        return at - before if at >= before else 0

    def _note_queued(self, said: str) -> None:
        """What came in while the agent worked: the person's words, or a report of its own machinery."""
        if said.startswith(_MACHINERY):
            self._background.note_report(said)
        elif said and self.session.turns:
            self.session.turns[-1].interject(said)

    def _note_named_file(self, record: Record, attachment: Attachment) -> None:
        """A SKILL.md that a prompt named with @. Those after a reply restore files after a compaction."""
        turns = self.session.turns
        if not turns or turns[-1].replies:
            return
        file = mapping(mapping(value_of(attachment.content)).get("file"))
        call = Call(record.uuid or "", "Read", "read", attachment.filename or "", status="ok")
        note_skill_reads(call, text(file.get("content")), epoch(record.timestamp), customary=False)
        turns[-1].loads += call.loads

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
        self.session.closed = False
        human = self._attended and not continues
        turns.append(Turn(record.sessionId or self.session.id, prompt, at, human=human, continues=continues))
        return turns[-1]

    def _user(self, record: Record, blocks: list[Block], at: float | None) -> None:
        """A record in the person's name, which Claude Code also uses for texts of its own."""
        texts = [block.text for block in blocks if block.type == "text"]
        if texts:
            self.note_command_output(record, texts[0])
        said = "\n".join(part for part in texts if not part.startswith(_ASIDES))
        if _is_put_in(record, said):
            self._put_in(record, said, at)
            return
        self._loads.command = None
        is_picture = bool(blocks) and not texts
        if said or is_picture:
            self._typed(record, said, at)

    def _put_in(self, record: Record, said: str, at: float | None) -> None:
        if not said:
            self._loads.command = None
        elif unclaimed := self._loads.take(record, said):
            self._start_skill(record, unclaimed, at)
        else:
            self._note_machinery(record, said, at)

    def _typed(self, record: Record, said: str, at: float | None) -> None:
        """A command is a turn only once its text follows, and a built-in such as /model has none."""
        if self._note_machinery(record, said, at):
            return
        if not (said.startswith("<command-") and self._loads.note_command(record, said)):
            self._open(record, said, at)

    def _note_machinery(self, record: Record, said: str, at: float | None) -> bool:
        """Whether it tells of an interruption or brings a report, and so is no prompt."""
        if said.startswith("[Request interrupted"):
            self._turn(record, at).ending = "interrupted"
            return True
        if said.startswith(_MACHINERY):
            self._background.note_report(said)
            self._open(record, "", at, continues=True)
            return True
        return False

    def _start_skill(self, record: Record, unclaimed: Unclaimed, at: float | None) -> None:
        """It opens a turn, unless it follows the prompt of a subagent that has yet to answer."""
        turns = self.session.turns
        follows_prompt = bool(turns) and not self._attended and not turns[-1].replies
        turn = turns[-1] if follows_prompt else self._open(record, unclaimed.arguments, at)
        if unclaimed.load:
            turn.loads.append(unclaimed.load)

    def _assistant(
        self, record: Record, message: Message, blocks: list[Block], at: float | None, seconds: float | None
    ) -> None:
        turn = self._turn(record, at)
        if record.isApiErrorMessage:
            turn.ending, turn.error = "died", "".join(block.text for block in blocks)
            return
        if message.model == "<synthetic>":
            return
        reply, is_first = self._replies.of_row(record, message)
        if is_first:
            turn.replies.append(reply)
            self._loads.launches.clear()
        reply.at = at
        reply.seconds = None if seconds is None or reply.seconds is None else reply.seconds + seconds
        if record.attributionSkill:
            reply.skill = split_name(record.attributionSkill)[1]
        self._add_blocks(reply, blocks)
        goes_on = reply.calls or not reply.text or message.stop_reason == "tool_use"
        turn.ending = "open" if goes_on else "finished"

    def _add_blocks(self, reply: Reply, blocks: list[Block]) -> None:
        for block in blocks:
            reply.written_size += len(block.text) + len(block.input)
            if block.type == "text":
                reply.text += block.text
            elif block.type == "tool_use" and self._callers.get(block.id) is not reply:
                self._open_call(block, reply)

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


def _is_put_in(record: Record, said: str) -> bool:
    """Claude Code wrote it, and not the person. Some forms mark a skill's text only by how it opens."""
    return bool(record.isMeta or record.isSynthetic) or tools.is_skill_body(said)


def _ending_of_run(result: Record) -> Ending:
    if "max_" in (result.subtype or ""):
        return "limit"
    return "died" if result.is_error else "finished"
