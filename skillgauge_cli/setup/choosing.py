"""Which homes `install` and `uninstall` work on."""

from collections.abc import Iterable
from pathlib import Path

from skillgauge.errors import SkillgaugeError
from skillgauge_cli.context import App
from skillgauge_cli.setup.hermes import in_container
from skillgauge_cli.setup.homes import installed_homes
from skillgauge_cli.setup.plan import NAMES, agent_homes, hermes_histories, is_hermes_home
from skillgauge_cli.setup.turn_hook import TurnHook


def homes_to_set_up(app: App, agent: str, chosen: tuple[Path, ...]) -> list[Path]:
    """With none chosen, all of the agent's that are not set up from inside a container."""
    found = agent_homes(app, agent)
    homes = _resolved(chosen) or [home for home in found if not in_container(app, home)] or found
    if not homes:
        raise SkillgaugeError(_none_found(app, agent))
    _refuse_containers(app, homes)
    owners = {home: name for name in NAMES for home in agent_homes(app, name)}
    for home in homes:
        _require_home_of(app, agent, home, owners.get(home))
    return homes


def homes_to_clear(app: App, agent: str | None, chosen: tuple[Path, ...]) -> dict[Path, str]:
    """Each with its agent. With none chosen, all that may hold a part of ours."""
    installed = {home: entry.agent for home, entry in installed_homes(app).items()}
    known = {
        home: name
        for name in NAMES
        for home in agent_homes(app, name)
        if name == "hermes" or TurnHook(app, home, name).script.exists()
    } | installed
    _refuse_containers(app, _resolved(chosen))
    known = {home: name for home, name in known.items() if not in_container(app, home)}
    homes = {home: known.get(home, agent or "hermes") for home in _resolved(chosen)} or known
    return {home: name for home, name in homes.items() if agent in (None, name)}


def _resolved(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(path.expanduser().resolve() for path in paths))


def _none_found(app: App, agent: str) -> str:
    if agent == "hermes" and (histories := hermes_histories(app)):
        return app.tr(
            "{path} has no config.yaml. Run Hermes once, or name its folder with --home.",
            path=histories[0],
        )
    if agent == "hermes":
        return app.tr(
            "Found no Hermes home. Run Hermes once, name its folder with --home, or choose --agent "
            "claude-code or --agent codex."
        )
    return app.tr(
        "Found no {agent} home. Run {agent} once, or name its folder with --home.", agent=NAMES[agent]
    )


def _require_home_of(app: App, agent: str, home: Path, known_owner: str | None) -> None:
    """A folder that no agent is known to own is taken for this agent's, unless it looks like Hermes's."""
    tr = app.tr
    owner = known_owner or ("hermes" if is_hermes_home(home) else agent)
    if owner != agent:
        raise SkillgaugeError(
            tr("{path} is a {agent} home; use --agent {option}", path=home, agent=NAMES[owner], option=owner)
        )
    if agent == "hermes" and not is_hermes_home(home):
        raise SkillgaugeError(tr("{path} is not a Hermes home: it has no config.yaml", path=home))
    if not home.is_dir():
        raise SkillgaugeError(tr("{path} is missing", path=home))


def _refuse_containers(app: App, homes: list[Path]) -> None:
    for home in homes:
        if check := in_container(app, home):
            raise SkillgaugeError("{detail} {fix}", detail=check.detail, fix=check.fix)
