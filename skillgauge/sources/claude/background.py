"""Commands that were left running, and the later reports of how they ended."""

import re

from skillgauge.session import Call, clip

_STARTED = re.compile(r"Command running in background with ID: ([\w-]+)")
_ENDED = re.compile(r"<task.id>([\w-]+)<(?:(?!<task.id>).){0,3000}?exit[_ ]code[> ](\d{1,10})\)?<", re.DOTALL)
_STOPS = re.compile(r"(?i)kill|stop")
_SIGNAL = 128


class Background:
    def __init__(self) -> None:
        self.running: dict[str, Call] = {}  # By the task's id, for as long as its end says something.

    def note_call(self, call: Call) -> None:
        if call.background and (started := _STARTED.match(call.output)):
            self.running[started[1]] = call
        elif _STOPS.search(call.target[:200] if call.kind == "shell" else call.tool):
            self.running.clear()  # What is stopped on purpose exits with an error too.
        elif call.kind == "bookkeeping":
            self.note_report(call.output)

    def note_report(self, report: str) -> None:
        """A command that a signal ended neither worked nor failed."""
        if not self.running:
            return
        head, _, output = report.partition("<output>")
        for task, digits in _ENDED.findall(head):
            call, code = self.running.pop(task, None), int(digits)
            if call and code < _SIGNAL:
                call.exit_code, call.status = code, "error" if code else "ok"
                call.output = clip(output.partition("</output>")[0])
