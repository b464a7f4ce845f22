"""Real Hermes in a home of its own."""

import json
import os
import re
import subprocess
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from tests.agents.chat import Chat
from tests.agents.model import MODEL

# `make test-all` puts Hermes there. Set TEST_HERMES to try another release.
EXECUTABLE = Path(os.environ.get("TEST_HERMES") or Path(__file__).parents[2] / ".cache/hermes/bin/hermes")
PATIENCE = 180
NEEDS_HERMES = [
    pytest.mark.agent,
    pytest.mark.skipif(
        not EXECUTABLE.exists(), reason="Hermes is not installed; `make test-all` installs it"
    ),
]


def eventually(condition, what):
    """The first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"never happened: {what}"
        time.sleep(0.1)
    return value


@contextmanager
def running(process):
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()


class Hermes:
    def __init__(self, home, model):
        self.home, self.model = home, model
        self.workdir = home.parent / "work"
        self.workdir.mkdir(parents=True, exist_ok=True)
        home.mkdir()
        (home / ".no-bundled-skills").touch()
        self.env = {
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
            "HOME": str(home.parent),
            "HERMES_HOME": str(home),
            "HERMES_BUNDLED_SKILLS": str(home / "none"),
            "HTTP_PROXY": model.url,
            "HTTPS_PROXY": model.url,
            "NO_PROXY": "127.0.0.1",
        }
        self.endpoint = {"provider": "custom", "base_url": f"{model.url}/v1", "api_key": "unused"}
        self.configure(
            model={"default": MODEL, "context_length": 200_000, **self.endpoint},
            agent={"api_max_retries": 2, "environment_probe": False},
            terminal={"cwd": str(self.workdir)},
            approvals={"mode": "off"},
            security={"tirith_enabled": False, "allow_lazy_installs": False},
            **{feature: {"enabled": False} for feature in ("model_catalog", "curator", "lsp")},
        )

    def configure(self, **sections):
        file = self.home / "config.yaml"
        config = yaml.safe_load(file.read_bytes()) if file.exists() else {}
        file.write_text(yaml.safe_dump(config | sections), encoding="utf-8")

    def add_skill(self, name, body):
        file = self.home / "skills" / name / "SKILL.md"
        file.parent.mkdir(parents=True)
        file.write_text(f"---\nname: {name}\ndescription: Does {name}.\n---\n\n{body}", encoding="utf-8")

    def run(self, *arguments):
        return subprocess.run(
            [EXECUTABLE, *arguments],
            cwd=self.workdir,
            env=self.env,
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )

    def ask(self, prompt, replies, *options):
        """One turn at the command line. Returns the session's id."""
        self.model.play(replies)
        done = self.run("chat", "-Q", "-q", prompt, *options)
        named = re.search(r"session_id: (\S+)", done.stdout + done.stderr)
        assert named, done.stdout + done.stderr
        return named[1]

    def jobs(self):
        return json.loads((self.home / "cron" / "jobs.json").read_bytes())["jobs"]

    def run_job(self):
        """Has Hermes run the only cron job now, and returns the job as Hermes then stores it."""
        (before,) = self.jobs()
        self.run("cron", "run", before["id"])
        if self.jobs()[0]["repeat"] == before["repeat"]:  # Older releases only make it due.
            self.run("cron", "tick")
        eventually(lambda: self.jobs()[0]["repeat"] != before["repeat"], "the cron run")
        return self.jobs()[0]

    def make_jobs_due(self):
        """A gateway that starts next runs them at once."""
        jobs = [job | {"next_run_at": datetime.now(UTC).isoformat()} for job in self.jobs()]
        (self.home / "cron" / "jobs.json").write_text(json.dumps({"jobs": jobs}), encoding="utf-8")

    @contextmanager
    def gateway(self):
        """Yields the chat that the running gateway has joined."""
        with Chat() as chat, (self.home.parent / "gateway.out").open("ab") as log:
            process = subprocess.Popen(
                [EXECUTABLE, "gateway", "run"],
                cwd=self.workdir,
                env=self.env | chat.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            with running(process):
                eventually(lambda: chat.to_bot or process.poll() is not None, "the gateway joining the chat")
                assert chat.to_bot, Path(log.name).read_text(encoding="utf-8")
                yield chat

    def ask_in_chat(self, chat, person, prompt, replies):
        """One gateway turn. Each person has a session of their own."""
        self.model.play(replies)
        chat.tell(person, prompt)
        eventually(lambda: replies[-1].text in chat.received(person), f"the reply to {person}")
