"""The user's own agent as the judge: one headless turn with no tools, no hooks and no session left behind.

It runs in its own home. In a copy it would renew a copy of the login, and so sign the user out.
"""

import os
import shutil
import tempfile
from pathlib import Path

from skillgauge.errors import SourceError
from skillgauge.judge.agents import claude_code, codex, hermes
from skillgauge.judge.agents.program import Program
from skillgauge.judge.route import NoAnswer, Question, Reply
from skillgauge.redact import excerpt
from skillgauge.settings import Settings
from skillgauge.wording import Note, note

_AGENTS = {
    "hermes": ("hermes", hermes.ask),
    "claude-code": ("claude", claude_code.ask),
    "codex": ("codex", codex.ask),
}


class OwnAgent:
    key = ""

    def __init__(self, settings: Settings) -> None:
        self._config = config = settings.judge
        self.address = str(config.agent)
        self.model = config.model or self.address
        usual, self._ask = _AGENTS[self.address]
        name = config.executable or (settings.lab.agent == config.agent and settings.lab.executable) or usual
        self._executable = shutil.which(os.path.expanduser(name)) or ""
        self.obstacle: Note | None = None
        if not self._executable:
            self.obstacle = note("{name} was not found; install it, or set judge.executable", name=name)

    def send(self, question: Question) -> Reply:
        config, executable = self._config, os.path.abspath(self._executable)
        try:
            with tempfile.TemporaryDirectory(
                prefix="skillgauge-judge-", ignore_cleanup_errors=True
            ) as folder:
                program = Program(self.address, executable, Path(folder), config.timeout)
                return self._ask(program, config.model, question.system, _as_one_message(question))
        except (OSError, ValueError, SourceError) as error:
            reason = note("could not run {agent}: {detail}", agent=self.address, detail=excerpt(str(error)))
            raise NoAnswer(reason) from None


def _as_one_message(question: Question) -> str:
    """No session is kept, so a second try is told of the first."""
    return "\n\n".join(
        f"You answered:\n{message['content']}" if message["role"] == "assistant" else message["content"]
        for message in question.messages
    )
