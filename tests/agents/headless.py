"""What the Claude Code and Codex drivers share: a scripted model that streams events, and a sealed run."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from tests.agents.model import ScriptedModel

PROGRAMS = Path(__file__).parents[2] / ".cache/node_modules/.bin"


def needs(program, package):
    reason = f"{program} is not installed: npm install --no-package-lock --prefix .cache {package}"
    return [pytest.mark.agent, pytest.mark.skipif(not shutil.which(program, path=PROGRAMS), reason=reason)]


class StreamingModel(ScriptedModel):
    """A subclass names the `route` that it serves, and turns a request's reply into `events`."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Endpoint
        self.requests = []


class _Endpoint(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self._refuse(404, "Only the model is served.")

    do_CONNECT = do_HEAD = do_GET

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.path.partition("?")[0] != self.server.route:
            return self.do_GET()
        request = json.loads(body)
        self.server.requests.append(request)
        reply, tokens = self.server.reply_to({"messages": request.get("input", [])} | request)
        if reply.status != 200:
            return self._refuse(reply.status, reply.text)
        events = self.server.events(request, reply, tokens)
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return self._send(200, "text/event-stream", text)

    def _refuse(self, status, message):
        self._send(status, "application/json", json.dumps({"error": {"message": message}}))

    def _send(self, status, kind, text):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(text.encode())


class Headless:
    """The model is also the proxy, and refuses everything else, so that nothing leaves the machine."""

    def __init__(self, home, model, **env):
        self.home, self.model = home, model
        self.workdir = home.parent / "work"
        for folder in (home, self.workdir):
            folder.mkdir(parents=True, exist_ok=True)
        proxies = {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        self.env = {
            "PATH": os.pathsep.join([os.defpath, os.path.dirname(shutil.which("node") or "/bin/node")]),
            "LANG": "C.UTF-8",
            "HOME": str(home.parent),
            **proxies,
            **{name.lower(): value for name, value in proxies.items()},
            **env,
        }

    def run(self, program, *arguments):
        """The JSON lines that it prints."""
        done = subprocess.run(
            [shutil.which(program, path=PROGRAMS), *arguments],
            cwd=self.workdir,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return [json.loads(line) for line in done.stdout.split("\n") if line]
