"""One turn of Codex. Tools come from features, servers and the model's entry, and no switch covers all."""

import json
import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from skillgauge.judge.agents.program import Program
from skillgauge.judge.route import Reply, counted

_FEATURES = {
    *("hooks", "codex_hooks", "plugins", "apps", "memories", "shell_snapshot"),
    *("shell_tool", "unified_exec", "apply_patch_freeform", "js_repl", "code_mode", "code_mode_only"),
    *("multi_agent", "multi_agent_v2", "enable_fanout", "goals", "deferred_executor"),
    *("view_image", "image_generation", "browser_use", "computer_use", "standalone_web_search"),
    *("sleep_tool", "tool_suggest", "request_permissions_tool", "current_time_reminder", "token_budget"),
    *("context_management", "defer_async_user_messaging", "send_message_to_user_async"),
}
_SETTINGS = (
    *("notify=[]", "web_search=disabled", "approval_policy=never", "agents.enabled=false"),
    *("project_doc_max_bytes=0", "skills.include_instructions=false"),
    *("tools.update_plan.enabled=false", "tools.experimental_request_user_input.enabled=false"),
)
_NO_TOOLS: dict[str, Any] = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
    "tool_mode": None,
    "multi_agent_version": None,
}


class _Catalog(Struct):
    models: list[dict[str, Any]]


class _Said(Struct):
    type: str = ""
    text: str = ""
    message: str = ""


class _Usage(Struct):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int | None = None


class _Event(Struct):
    type: str
    item: _Said | None = None
    error: _Said | None = None
    usage: _Usage | None = None


def ask(program: Program, model: str | None, system: str, message: str) -> Reply:
    config = _own_config()
    settings = [
        *_SETTINGS,
        *(f"mcp_servers.{name}.enabled=false" for name in config.get("mcp_servers", {})),
        f"model_instructions_file={program.file('system.md', system)}",
        f"model_catalog_json={program.file('models.json', _models_without_tools(program))}",
    ]
    printed = program.run(
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"),
        *(f"--disable={name}" for name in _known_features(program)),
        *(f"--config={setting}" for setting in settings),
        *([f"--model={model}"] if model else []),
        "-",
        stdin=message,
    )
    events = list(_events(printed.out))
    if printed.code or not any(event.type == "turn.completed" for event in events):
        raise program.failure(_errors_in(events) or printed.errors)
    usage = next((event.usage for event in events if event.usage), _Usage())
    cached = usage.cached_input_tokens
    return Reply(
        _last_message(events),
        counted(usage.input_tokens - cached, usage.output_tokens, cached),
        model=model or config.get("model"),
        list_priced=config.get("model_provider", "openai") == "openai",
    )


def _own_config() -> dict[str, Any]:
    file = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser() / "config.toml"
    return tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.is_file() else {}


def _known_features(program: Program) -> list[str]:
    """A release refuses the name of a feature that it doesn't have."""
    listed = _output(program, "features", "list")
    return sorted(_FEATURES & {line.partition(" ")[0] for line in listed.splitlines()})


def _models_without_tools(program: Program) -> str:
    catalog = msgspec.json.decode(_output(program, "debug", "models"), type=_Catalog)
    return json.dumps({"models": [entry | _NO_TOOLS for entry in catalog.models]})


def _output(program: Program, *arguments: str) -> str:
    printed = program.run(*arguments)
    if printed.code:
        raise program.failure(printed.errors)
    return printed.out


def _errors_in(events: list[_Event]) -> str:
    return " ".join(event.error.message for event in events if event.error)


def _last_message(events: list[_Event]) -> str:
    for event in reversed(events):
        if event.item and event.item.type == "agent_message":
            return event.item.text
    return ""


def _events(out: str) -> Iterator[_Event]:
    for line in out.split("\n"):
        with suppress(msgspec.DecodeError):
            yield msgspec.json.decode(line, type=_Event)
