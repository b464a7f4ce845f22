"""Claude Code: its `settings.json`, with its permission rules and its sandbox."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from skillgauge.lab.agents.carrying import (
    Launch,
    Place,
    Table,
    anchored,
    copies,
    read_settings,
    without,
)
from skillgauge.settings import Lab
from skillgauge.sources.values import listed, mapping

_UNWANTED = (
    "hooks",
    "statusLine",
    "enabledPlugins",
    "extraKnownMarketplaces",
    "pluginConfigs",
    "autoMemoryDirectory",
    "channelsEnabled",
)
_HOME_VARIABLES = ("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR")
# `~/` is the user's folder, one `/` that of the settings, and `//` the root.
_PATH_RULE = re.compile(r"(Read|Edit|Write|Glob|Grep|NotebookEdit)\((~?)/(?!/)(.*)\)")


def launch(lab: Lab, own: Path, place: Place) -> Launch:
    written = without(read_settings(own / "settings.json", json.loads), _UNWANTED)
    settings = anchored(written, own) | {"disableAllHooks": True, "autoMemoryEnabled": False}
    for section, unwanted in (("env", _HOME_VARIABLES), ("skillOverrides", (place.subject or "",))):
        if section in settings:
            settings[section] = without(settings[section], unwanted)
    layers = [(own, written), *_project_settings(own)]
    settings["permissions"] = _permissions(layers, place)
    sandboxes = [(folder, mapping(layer.get("sandbox"))) for folder, layer in layers]
    if enabled := [_sandbox(folder, sandbox) for folder, sandbox in sandboxes if sandbox.get("enabled")]:
        settings["sandbox"] = enabled[0]
    files = copies(own, "agents", "output-styles", "remote-settings.json")
    files["settings.json"] = json.dumps(settings).encode()
    if servers := _mcp_servers(own):
        files[".claude.json"] = json.dumps({"mcpServers": anchored(servers, own)}).encode()
    tools = "Skill" + (",Read,Glob,Grep,Bash" if lab.skip_approvals else "")
    options = ["--permission-mode=acceptEdits", f"--allowedTools={tools}", f"--max-turns={lab.max_turns}"]
    return Launch(
        ["-p", *options, *([f"--model={place.model}"] if place.model else [])],
        place.prompt,
        files,
        sandbox="sandbox.enabled" if enabled else None,
    )


def _project_settings(own: Path) -> Iterator[tuple[Path, Table]]:
    """Those of the project that the user is in, where `/sandbox` saves. Only their restrictions are used."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        files = [folder / ".claude" / name for name in ("settings.local.json", "settings.json")]
        if folder == Path.home():  # Its settings.json is the user's, and `own` may stand in for that.
            files.pop()
        if found := [file for file in files if file.is_file() and file != own / "settings.json"]:
            yield from ((folder, read_settings(file, json.loads)) for file in found)
            return


def _permissions(layers: list[tuple[Path, Table]], place: Place) -> Table:
    """A run accepts edits unasked, so the user's other folders may only be read."""
    own, written = layers[0][0], mapping(layers[0][1].get("permissions"))
    readable = [place.home / "skills", *anchored(listed(written.get("additionalDirectories")), own)]
    permissions = without(written, ("additionalDirectories",))
    for kind, sources in (("allow", layers[:1]), ("ask", layers), ("deny", layers)):
        permissions[kind] = [
            spelling
            for folder, layer in sources
            for rule in listed(mapping(layer.get("permissions")).get(kind))
            for spelling in _spellings(str(rule), folder)
        ]
    permissions["allow"] += [f"Read({_rooted(Path(str(folder)).absolute())}/**)" for folder in readable]
    return permissions


def _spellings(rule: str, folder: Path) -> list[str]:
    """The rule, and the same for the place that it meant where it was written."""
    if not (found := _PATH_RULE.fullmatch(rule)):
        return [rule]
    return [rule, f"{found[1]}({_rooted(Path.home() if found[2] else folder)}/{found[3]})"]


def _rooted(path: Path) -> str:
    """As a rule names a folder: `//home/me`, or `//c/Users/me`."""
    return "//" + re.sub(r"\A([A-Za-z]):", lambda drive: drive[1].lower(), path.as_posix()).strip("/")


def _sandbox(folder: Path, written: Table) -> Table:
    """Left to itself Claude Code goes on without a sandbox that won't start, and lets a command leave it."""
    sandbox = anchored(written, folder) | {"failIfUnavailable": True, "allowUnsandboxedCommands": False}
    for key, paths in mapping(written.get("filesystem")).items():
        if isinstance(paths, list):
            meant = [str(folder / str(path)) for path in sandbox["filesystem"][key]]
            sandbox["filesystem"][key] = list(dict.fromkeys([*map(str, paths), *meant]))
    return dict(sandbox)


def _mcp_servers(own: Path) -> Table:
    """The rest of their file is history and login."""
    files = [own / ".claude.json", *([own.parent / ".claude.json"] if own.name == ".claude" else [])]
    file = next((file for file in files if file.is_file()), files[0])
    return mapping(read_settings(file, json.loads).get("mcpServers"))
