"""One speaker's model calls and their tokens. Each of a reply's several rows repeats its usage."""

from skillgauge.session import Reply, Tokens, Turn, add_tokens
from skillgauge.sources.claude.records import Message, Record, Usage


class Replies:
    def __init__(self, session_id: str) -> None:
        self._session_id = session_id
        self._by_key: dict[str, Reply] = {}
        self._usage: dict[str, Usage] = {}

    def of_row(self, record: Record, message: Message) -> tuple[Reply, bool]:
        """The reply that a row is part of, and whether the row is its first."""
        key = f"{message.id}:{record.requestId}" if message.id else record.uuid or self._made_up_key()
        reply = self._by_key.get(key)
        is_first = reply is None
        if reply is None:
            reply = Reply(None, seconds=0, model=message.model, bill=self._bill_of(record, message))
            self._by_key[key] = reply
        usage = message.usage
        if usage and usage != self._usage.get(key):  # The last row has the final count.
            self._usage[key] = usage
            _note_usage(reply, usage, message.id or "")
        return reply, is_first

    def last_model(self) -> str | None:
        return next((reply.model for reply in reversed(self._by_key.values()) if reply.model), None)

    def claim_tokens(self, counted: set[str] | None) -> Tokens | None:
        """The sum of those that are not in `counted`, to which they are all added."""
        billed = {key: reply.tokens for key, reply in self._by_key.items() if reply.tokens}
        if counted is not None:
            billed = {key: billed[key] for key in billed if counted.isdisjoint((key, self._in_family(key)))}
            counted.update(self._by_key, map(self._in_family, self._by_key))
        return add_tokens(billed.values()) if billed else None

    def _made_up_key(self) -> str:
        return f"{id(self)}:{len(self._by_key)}"

    def _bill_of(self, record: Record, message: Message) -> str:
        """A gateway may give no request ids, and message ids that are not unique."""
        row = record.uuid or f"{self._session_id}/{len(self._by_key) + 1}"
        if not message.id:
            return f"{row}:{row}"
        return f"{message.id}:{record.requestId or row}"

    def _in_family(self, key: str) -> str:
        """The key without its request id, which a side question changes as it replays the messages."""
        conversation, message = self._session_id.partition("/")[0], key.partition(":")[0]
        return f"{conversation}/{message}"


def top_up_output(turn: Turn, total: int) -> None:
    """Shares out the output tokens that its replies lack of `total`, by how much each wrote."""
    billed = [(reply, reply.tokens) for reply in turn.replies if reply.tokens]
    missing = total - sum(tokens.output for _, tokens in billed)
    if missing <= 0:
        return
    written = sum(reply.written_size + 1 for reply, _ in billed)
    for reply, tokens in billed:
        size = reply.written_size + 1
        share = missing * size // written
        missing, written = missing - share, written - size
        reply.tokens, reply.estimated = tokens._replace(output=tokens.output + share), True


def _note_usage(reply: Reply, usage: Usage, message_id: str) -> None:
    reply.tokens = usage.tokens()
    reply.terms, reply.side_calls = usage.terms(message_id), usage.advice()
    if usage.cache_creation:
        reply.lasting = min(usage.lasting(), reply.tokens.cache_write)
