"""A scripted Messages API on loopback, for the real SDK to talk to."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """An HTTP response as it is. A body that is not bytes is sent as JSON; no status drops the connection."""

    status: int | None
    body: object = b""
    headers: dict = field(default_factory=dict)


SILENCE = Raw(None)  # Holds the connection until the server stops.


def message(content, stop_reason="end_turn", **fields):
    """A model's answer: text, or a dict or list as JSON text. `fields` replace those of the response."""
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    body = {
        "id": "msg_scripted",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [{"type": "text", "text": text}] if text else [],
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 1000, "output_tokens": 200},
    }
    return Raw(200, body | fields)


def error(status, text="scripted error", retry_after="0.001"):
    return Raw(
        status,
        {"type": "error", "error": {"type": "api_error", "message": text}},
        {"retry-after": retry_after},
    )


class MessagesServer:
    """`requests` holds each request's JSON body, and `headers` its headers, in order."""

    def __init__(self):
        self.requests, self.headers = [], []
        self._replies = deque()
        self._stopped = threading.Event()

    def script(self, *replies):
        """Queue replies: what `message` takes, a `Raw`, or a function from the request's body to either."""
        self._replies.extend(replies)

    def _reply(self, path, request):
        if path.partition("?")[0] != "/v1/messages":
            return error(404, f"no such path: {path}")
        reply = self._replies.popleft() if self._replies else error(400, "the script has run out")
        reply = reply(request) if callable(reply) else reply
        if reply is SILENCE:
            self._stopped.wait()
        return reply if isinstance(reply, Raw) else message(reply)

    def __enter__(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                server.requests.append(request)
                server.headers.append(self.headers)
                reply = server._reply(self.path, request)
                if reply.status is None:
                    return
                body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                self.send_response(reply.status)
                for name, value in {
                    "content-type": "application/json",
                    "content-length": len(body),
                    **reply.headers,
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._http.shutdown()
        self._http.server_close()
