"""An edit of deploy-site that adds a flag which the program doesn't have."""

from tests.support.hermes_home import DEPLOY, say, sh, user, view

EDITED = DEPLOY.replace("--out <folder>", "--out <folder> --fast").replace("1.0.0", "1.1.0")


def broken():
    """A use that runs the edited step as it is written."""
    build = sh("sitegen build --out dist --fast", "error: unknown option --fast", 2)
    return [*user("Deploy the site."), *view(EDITED), *sh("npm test"), *build, *say("I could not build it.")]
