"""The filter by machine, for results that were pulled from a team."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from skillgauge.errors import SkillgaugeError
from skillgauge_cli.context import App
from store.database import Store

machine_option = click.option("--machine", metavar="NAME", help="Only this machine of the team.")


@contextmanager
def reading(app: App, machine: str | None) -> Iterator[Store]:
    with Store(app.folder, or_copy=True) as store:
        if machine:
            from daemon.examining import examine
            from store.team import machines, only_machine

            own = app.settings.team.machine_name()
            if machine not in (known := machines(store, own) or [own]):
                raise SkillgaugeError(
                    "no results are from {machine!r}; the machines are: {names}",
                    machine=machine,
                    names=", ".join(known),
                )
            only_machine(store, machine, own)
            examine(store, narrowed=True)
        yield store
