"""Follows a command that runs in the background to its real end."""

import re

from skillgauge.session import Call, clip
from skillgauge.sources.values import Json, text, word

_NOTICE = re.compile(
    r"^\[(?:IMPORTANT|SYSTEM): Background process (?P<id>\S+) (?P<how>[^\n]{0,80}?)"
    r"\(exit code (?P<code>-?\d{1,10})"
    r"|^- (?P<listed_id>proc_\w+): exit_code=(?P<listed_code>-?\d{1,10}), reason=(?P<reason>\w+)\n?",
    re.MULTILINE,
)
_AFTER_BATCH = "If a result does not change the current conclusion"
_FOOTER = "\n\n[INTERNAL NOTIFICATION"
_KILLED = (130, 137, 143)  # By a signal, as are negative codes.


class Processes:
    """Hermes reports exit 0 for the start. The call stays `unknown` until a poll or a notice tells more."""

    def __init__(self) -> None:
        self._calls: dict[str, Call] = {}

    def note_start(self, call: Call, result: Json) -> None:
        if call.status == "ok" and (call.background or "pid" in result or "session_id" in result):
            call.status, call.exit_code, call.background = "unknown", None, True
            call.output = call.output.removeprefix("Background process started")
            self._calls[word(result.get("session_id"))] = call

    def note_poll(self, asked_for: str, result: Json) -> None:
        code = result.get("exit_code")
        has_exited = result.get("status") in ("exited", "already_exited") and isinstance(code, int)
        was_killed = result.get("completion_reason") in ("killed", "lost")
        self._update(
            word(result.get("session_id")) or asked_for,
            code if has_exited and not was_killed else None,
            text(result.get("output") or result.get("output_preview")),
        )

    def note_notice(self, content: str) -> None:
        """One message may tell of several processes."""
        content = content.partition(_FOOTER)[0]
        notices = list(_NOTICE.finditer(content))
        ends = [notice.start() for notice in notices[1:]]
        for notice, end in zip(notices, [*ends, len(content)], strict=False):
            output = content[notice.end() : end]
            if notice["id"]:
                process, how, code = notice.group("id", "how", "code")
                output = output.partition("\nOutput:\n")[2].rstrip().removesuffix("]")
            else:
                process, how, code = notice.group("listed_id", "reason", "listed_code")
            was_killed = re.search("terminated|killed|lost", how)
            self._update(
                process, None if was_killed else int(code), output.partition(_AFTER_BATCH)[0].strip()
            )

    def _update(self, process: str, code: int | None, output: str) -> None:
        """An agent stops a server that has done its job, so a kill is no failure."""
        call = self._calls.get(process) if process else None
        if not call:
            return
        if output and (call.exit_code is None or len(output) > len(call.output)):
            call.output = clip(output)
        if code is not None and code >= -1 and code not in _KILLED:
            call.exit_code, call.status = code, "error" if code else "ok"
