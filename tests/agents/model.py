"""A chat-completions server whose replies a test writes in advance."""

import json
import threading
import uuid
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "claude-sonnet-4-6"


@dataclass(frozen=True)
class Reply:
    text: str | None = None
    tool: str | None = None
    arguments: dict = field(default_factory=dict)
    status: int = 200


def answer(text):
    return Reply(text)


def load(skill):
    return Reply(tool="skill_view", arguments={"name": skill})


def shell(command):
    return Reply(tool="terminal", arguments={"command": command})


def refuse(status, text="The provider is unwell."):
    return Reply(text, status=status)


class ScriptedModel(ThreadingHTTPServer):
    """Requests that offer tools take the next reply of `script`. Side jobs, such as titles, take none.

    `billed` lists each scripted answer's [uncached input, output, cache read, cache write]. Given to an
    agent as its proxy, the server refuses everything else, so that nothing leaves the machine.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Endpoint)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque()
        self.billed = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def play(self, replies):
        """A refusal at the end of the script is repeated for every retry."""
        self.script = deque(replies)
        self.billed = []

    def reply_to(self, request):
        tokens = [100 * len(request["messages"]), 20, 640, 0]
        if not request.get("tools") or not self.script:
            return answer("Noted."), tokens
        reply = self.script[0]
        if reply.status == 200:
            self.billed.append(tokens)
        if reply.status == 200 or len(self.script) > 1:
            self.script.popleft()
        return reply, tokens


class _Endpoint(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self._respond(404, {"error": {"message": "Only chat completions are served."}})

    do_CONNECT = do_GET

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.path != "/v1/chat/completions":
            return self.do_GET()
        request = json.loads(body)
        reply, (uncached, output, cached, _) = self.server.reply_to(request)
        if reply.status != 200:
            return self._respond(reply.status, {"error": {"message": reply.text}})
        message = {"role": "assistant", "content": reply.text}
        if reply.tool:
            function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
            call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
            message["tool_calls"] = [call]
        choice = {"index": 0, "finish_reason": "tool_calls" if reply.tool else "stop"}
        choice["delta" if request.get("stream") else "message"] = message
        usage = {
            "prompt_tokens": uncached + cached,
            "completion_tokens": output,
            "total_tokens": uncached + cached + output,
            "prompt_tokens_details": {"cached_tokens": cached},
        }
        completion = {"id": uuid.uuid4().hex, "model": request["model"], "choices": [choice], "usage": usage}
        return self._respond(200, completion, streamed=request.get("stream"))

    def _respond(self, status, body, *, streamed=False):
        text = f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n" if streamed else json.dumps(body)
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
            self.end_headers()
            self.wfile.write(text.encode())
