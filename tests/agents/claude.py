"""Real Claude Code, headless, in a home of its own."""

import json
import uuid

from tests.agents.headless import Headless, StreamingModel, needs
from tests.agents.model import MODEL

NEEDS_CLAUDE = needs("claude", "@anthropic-ai/claude-code")
USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class MessagesModel(StreamingModel):
    route = "/v1/messages"

    def events(self, request, reply, tokens):
        key, usage = uuid.uuid4().hex, dict(zip(USAGE, tokens, strict=True))
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
        if reply.tool:
            block = {"type": "tool_use", "id": f"toolu_{key}", "name": reply.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": request["model"]}
        ending = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
        return [
            {"type": "message_start", "message": message | {"content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": usage},
            {"type": "message_stop"},
        ]


class Claude(Headless):
    def __init__(self, home, model):
        super().__init__(
            home,
            model,
            CLAUDE_CONFIG_DIR=str(home),
            ANTHROPIC_BASE_URL=model.url,
            ANTHROPIC_API_KEY="unused",
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            DISABLE_TELEMETRY="1",
            DISABLE_AUTOUPDATER="1",
        )

    def ask(self, prompt, replies, *options):
        """Returns the session id, and keeps what was printed in `output`."""
        self.model.play(replies)
        stream = ("--output-format", "stream-json", "--verbose")
        self.output = self.run("claude", "-p", prompt, "--model", MODEL, *stream, *options)
        return self.output[-1]["session_id"]
