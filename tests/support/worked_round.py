"""An edit that adds a bad flag, which the agent works round every time: no use fails."""

from daemon.announce import Wanted, announce
from daemon.once import catch_up
from skillgauge import Settings
from skillgauge.sources import open_home
from store.database import Store
from tests.support.broken_edit import EDITED
from tests.support.hermes_home import Home, good, say, sh, user, view

ERRORS = (
    "error: unknown option --fast",
    "usage: sitegen build [-h] [--out OUT]\nsitegen: error: unrecognized arguments: --fast",
    "Error: No such option: --fast",
    "sitegen: unrecognized option '--fast'\nTry 'sitegen --help' for more information.",
    "flag provided but not defined: -fast",
)


def worked_round(error=ERRORS[0], folder="dist", *, reads_help=False):
    return [
        *user("Deploy the site."),
        *view(EDITED),
        *sh("npm test"),
        *sh(f"sitegen build --out {folder} --fast", error, 2),
        *(sh("sitegen build --help", "usage: sitegen build [--out OUT]") if reads_help else []),
        *sh(f"sitegen build --out {folder}"),
        *sh(f"rsync -az {folder} web:/srv/site"),
        *say("The site is live."),
    ]


def uses_until_told(rng, folder, most=10):
    """Through the whole product, with a `tick --quiet` after every use. None if it is never told."""
    home, said = Home(folder / "home"), []
    with Store(folder / "data") as store:

        def tick():
            catch_up(store, Settings(), [open_home(home.path)])
            announce(store, said.append, [], Settings(), Wanted(quiet=True))

        for _ in range(rng.randint(1, 40)):
            home.add(good())
        tick()
        home.install(EDITED)
        error = rng.choice(ERRORS)
        for count in range(1, most + 1):
            home.add(worked_round(error, rng.choice(("dist", "public")), reads_help=rng.random() < 0.5))
            tick()
            if any("--fast" in message for message in said):
                return count
    return None
