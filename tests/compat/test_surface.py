"""What programs are written against. Names may be added; none in surface.txt may ever go.

To pin new ones: PIN_SURFACE=1 pytest tests/compat/test_surface.py
"""

import inspect
import json
import os
from pathlib import Path

import click

import skillgauge
from skillgauge_cli.context import App
from skillgauge_cli.dashboard.site import build
from skillgauge_cli.main import cli as root
from tests.support.hermes_home import DEPLOY, failing, good

PINNED = Path(__file__).with_name("surface.txt")


def commands(command=root, path="skillgauge"):
    for parameter in command.params:
        choices = getattr(parameter.type, "choices", ())
        yield from (
            f"{path} {name} {choice}".strip() for name in parameter.opts for choice in choices or [""]
        )
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from commands(command.get_command(None, name), f"{path} {name}")


def api():
    for name in skillgauge.__all__:
        thing = getattr(skillgauge, name)
        members = (
            inspect.signature(thing).parameters
            if inspect.isfunction(thing)
            else getattr(thing, "__struct_fields__", [""])
        )
        yield from (f"api {name} {member}".strip() for member in members)
    yield from (f"route {route.path}" for route in build(App.load()).routes)


def fields(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from fields(inner, f"{path}.{key}")
    elif isinstance(value, list) and value:
        for inner in value:
            yield from fields(inner, path)
    else:
        yield path


def reports(cli, home):
    edited = DEPLOY.replace("--out <folder>", "--out <folder> --fast")
    folder = home.install(edited + "\n[Guide](references/gone.md)\n")
    for messages in [good()] * 5 + [failing("error: unknown option --fast", edited)] * 3:
        home.add(messages)
    (folder / "cases.json").write_text(json.dumps([{"query": "deploy the site", "should_trigger": True}]))
    (folder / "contract.yaml").write_text(
        "version: 1\nid: c\nskill: s\nobjective: o\nchecks:\n  - {id: a, type: path_exists, path: x}\n"
    )
    for name, *arguments in (
        *([name] for name in ("scan", "uses", "skills", "alerts", "status")),
        *([name, "deploy-site"] for name in ("history", "evaluate")),
        ["trace", home.path],
        ["lint", folder],
        ["triggers", folder, "--cases", folder / "cases.json"],
        ["contract", folder / "contract.yaml", "--workdir", folder],
    ):
        yield from fields(cli.json(name, *arguments, exits=(0, 1)), f"json {name}")


def test_nothing_that_was_offered_is_gone(cli, home):
    offered, pinned = (
        {*commands(), *api(), *reports(cli, home)},
        set(PINNED.read_text(encoding="utf-8").splitlines()),
    )
    if os.environ.get("PIN_SURFACE"):
        PINNED.write_text("".join(f"{line}\n" for line in sorted(offered | pinned)), encoding="utf-8")
    assert pinned
    assert sorted(pinned - offered) == []


def test_help_leads_with_three_commands_and_the_shell_completes(cli):
    first = cli("--help").stdout.partition("Start here:")[2].partition("\n\n")[0]
    assert [line.split()[0] for line in first.strip().splitlines() if line[4:5] != " " or line[0] != " "] == [
        "scan",
        "evaluate",
        "install",
    ]
    asked = {"_SKILLGAUGE_COMPLETE": "bash_complete", "COMP_WORDS": "skillgauge hist", "COMP_CWORD": "1"}
    assert cli(env=os.environ | asked).stdout.split() == ["plain,history"]
