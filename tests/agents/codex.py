"""Real Codex, headless, in a home of its own."""

import json
import uuid

from tests.agents.headless import Headless, StreamingModel, needs

NEEDS_CODEX = needs("codex", "@openai/codex")
CONFIG = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


class ResponsesModel(StreamingModel):
    route = "/v1/responses"

    def events(self, request, reply, tokens):
        key, (uncached, output, cached, _) = uuid.uuid4().hex, tokens
        content = [{"type": "output_text", "text": reply.text}]
        item = {"type": "message", "id": f"msg_{key}", "role": "assistant", "content": content}
        if reply.tool:
            arguments = json.dumps(reply.arguments)
            item = {
                "type": "function_call",
                "call_id": f"call_{key}",
                "name": reply.tool,
                "arguments": arguments,
            }
        if reply.tool == "exec":  # A script, which is sent as plain text.
            item = {"type": "custom_tool_call", "call_id": f"call_{key}", "name": "exec", "input": reply.text}
        usage = {
            "input_tokens": uncached + cached,
            "input_tokens_details": {"cached_tokens": cached},
            "output_tokens": output,
            "total_tokens": uncached + cached + output,
        }
        return [
            {"type": "response.created", "response": {"id": key}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": key, "usage": usage}},
        ]


class Codex(Headless):
    def __init__(self, home, model):
        super().__init__(home, model, CODEX_HOME=str(home), SCRIPTED_KEY="unused")
        (home / "config.toml").write_text(CONFIG.format(url=model.url), encoding="utf-8")

    def ask(self, prompt, replies, *options):
        """Returns the thread id, and keeps what was printed in `output`."""
        self.model.play(replies)
        self.output = self.run("codex", "exec", "--json", "--skip-git-repo-check", *options, prompt)
        return next(event["thread_id"] for event in self.output if "thread_id" in event)
