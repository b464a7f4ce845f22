"""One turn of Claude Code. Its `--bare` is of no use here, since that ignores a subscription's login."""

from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct, field

from skillgauge.judge.agents.program import Program
from skillgauge.judge.messages_api import Usage
from skillgauge.judge.route import Reply, counted

_OPTIONS = (
    *("--print", "--output-format=json", "--max-turns=1", "--no-session-persistence"),
    *("--tools=", "--strict-mcp-config", "--disable-slash-commands"),
)
_ENV = {
    "CLAUDE_CODE_SAFE_MODE": "1",  # No CLAUDE.md, plugins or hooks. An older release knows no such flag.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or an @path in a transcript would send that file along.
}


class _Event(Struct):
    type: str
    result: str = ""
    is_error: bool = False
    errors: list[str] = []
    stop_reason: str | None = None
    usage: Usage | None = None
    total_cost_usd: float | None = None
    models: dict[str, Any] = field(name="modelUsage", default_factory=dict)


def ask(program: Program, model: str | None, system: str, message: str) -> Reply:
    settings = program.file("settings.json", '{"disableAllHooks": true, "autoMemoryEnabled": false}')
    printed = program.run(
        *_OPTIONS,
        f"--settings={settings}",
        f"--system-prompt-file={program.file('system.md', system)}",
        *([f"--model={model}"] if model else []),
        stdin=message,
        env=_ENV,
    )
    if not (result := _result(printed.out)):
        raise program.failure(printed.errors or printed.out)
    if result.is_error and result.stop_reason != "refusal":
        raise program.failure(result.result or " ".join(result.errors) or printed.errors)
    return Reply(
        result.result,
        counted(*msgspec.structs.astuple(result.usage or Usage())),
        "refused" if result.stop_reason == "refusal" else "finished",
        max(result.models, key=lambda name: result.models[name].get("outputTokens", 0), default=None),
        result.total_cost_usd or None,
    )


def _result(out: str) -> _Event | None:
    """With `verbose` in the user's settings, it is the last of a list."""
    with suppress(msgspec.DecodeError, IndexError):
        last = msgspec.json.decode(out)
        return msgspec.convert(last[-1] if isinstance(last, list) else last, _Event)
    return None
