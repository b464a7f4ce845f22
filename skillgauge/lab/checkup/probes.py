"""Looks for the programs, variables and endpoints that a skill needs. Nothing is run and nothing is sent."""

import os
import re
import shutil
import socket
from collections.abc import Iterator
from urllib.request import getproxies, proxy_bypass

from skillgauge.lab import agents
from skillgauge.lab.agents.carrying import dotenv
from skillgauge.lab.cases.model import Needs, address
from skillgauge.lab.checkup.results import Probe
from skillgauge.redact import excerpt
from skillgauge.settings import Lab
from skillgauge.shell.commands import Command
from skillgauge.shell.programs import SCAFFOLDING, names
from skillgauge.skills.catalog import SkillFile
from skillgauge.skills.document import field, front_matter
from skillgauge.skills.procedure import read_plan
from skillgauge.sources.values import mapping
from skillgauge.wording import note

_PATIENCE = 5
_BUILT_IN = SCAFFOLDING | names("echo printf test command type eval trap alias local shift return umask pwd")
_GIVEN = re.compile(r"(?:HERMES|CLAUDE|CODEX)_\w+|HOME|PWD|OLDPWD|RANDOM|SECONDS|UID|HOSTNAME|ARGUMENTS")
_VARIABLE = re.compile(r"\$(?:([A-Z][A-Z0-9_]{2,})\b|\{([A-Z][A-Z0-9_]{2,})\})")


def probe(skill: SkillFile, needs: Needs, lab: Lab) -> list[Probe]:
    """An endpoint is tried only where it is declared, never because a command mentions it."""
    text = skill.text
    commands = list(_required_commands(text))
    programs = [*needs.programs, *_declared(text, "commands"), *_programs_run(commands, text)]
    variables = [*needs.variables, *_declared(text, "env_vars"), *_variables_listed(text)]
    variables += _variables_read(commands, text)
    endpoints = [*needs.endpoints, *_declared(text, "endpoints")]
    known = {name for name, value in os.environ.items() if value}
    known.update(dotenv(agents.own_home(lab) / ".env"))
    probes, in_container = [], agents.uses_containers(lab)
    for name in dict.fromkeys(programs):
        probes.append(_find_program(name, required=name in needs.programs, in_container=in_container))
    for name in dict.fromkeys(variables):
        said = note("{name} is set", name=name) if name in known else note("{name} is not set", name=name)
        probes.append(Probe("variable", name, name in known, said, name in needs.variables))
    for endpoint in dict.fromkeys(endpoints):
        probes.append(_connect(endpoint, required=endpoint in needs.endpoints))
    return probes


def _required_commands(text: str) -> Iterator[Command]:
    """Those that are surely commands, in steps that are not optional."""
    for procedure in read_plan(text).procedures:
        for step in procedure.steps:
            if not step.optional:
                yield from (snippet.command for snippet in step.snippets if snippet.certain)


def _declared(text: str, key: str) -> list[str]:
    return [name for name in field(text, "prerequisites", key).split(", ") if name]


def _programs_run(commands: list[Command], text: str) -> Iterator[str]:
    for command in commands:
        name = command.path or command.program
        own = command.is_script or name in _BUILT_IN or f"{name}()" in text
        if re.fullmatch(r"[a-z][\w.+-]*", name) and not own:
            yield name


def _variables_listed(text: str) -> Iterator[str]:
    listed = front_matter(text).get("required_environment_variables")
    for item in listed if isinstance(listed, list) else [listed]:
        name = item if isinstance(item, str) else mapping(item).get("name")
        if name and isinstance(name, str) and str(mapping(item).get("optional")).lower() != "true":
            yield name


def _variables_read(commands: list[Command], text: str) -> Iterator[str]:
    """Without those that the agent or the shell gives, or that the skill sets itself."""
    for command in commands:
        for name in map("".join, _VARIABLE.findall(command.text)):
            if not _GIVEN.fullmatch(name) and not re.search(rf"\b{name}=|\b(?:for|read) {name}\b", text):
                yield name


def _find_program(name: str, *, required: bool, in_container: bool) -> Probe:
    if in_container:
        said = note("{name} would be in the agent's container, and was not looked for", name=name)
        return Probe("program", name, None, said)
    found = bool(shutil.which(name))
    said = note("{name} is on PATH", name=name) if found else note("{name} is not on PATH", name=name)
    return Probe("program", name, found, said, required)


def _connect(endpoint: str, *, required: bool) -> Probe:
    if not (place := address(endpoint)):
        name = excerpt(endpoint)
        return Probe("endpoint", name, None, note("{name} is no URL or host:port", name=name))
    name = f"{place[0]}:{place[1]}"
    if endpoint.partition("://")[0] in getproxies() and not proxy_bypass(place[0]):
        return Probe("endpoint", name, None, note("{name} is behind a proxy, and was not tried", name=name))
    try:
        socket.create_connection(place, _PATIENCE).close()
    except (OSError, UnicodeError) as error:
        said = note("{name} takes no connection: {error}", name=name, error=str(error))
        return Probe("endpoint", name, False, said, required)
    return Probe("endpoint", name, True, note("{name} takes connections", name=name), required)
