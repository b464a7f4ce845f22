"""The dashboard, called in this process."""

import json
import time

from starlette.testclient import TestClient

from skillgauge_cli.web.access import Access
from skillgauge_cli.web.dashboard.site import build
from tests.support.hermes_home import say, sh, user

TOKEN = "a-token-for-this-test"


def stranger(app):
    """A client that has yet to show `TOKEN`."""
    return TestClient(build(app, Access.new(TOKEN)), base_url="http://127.0.0.1:8765")


def owner(app):
    """A client that sends the token with each request."""
    client = stranger(app)
    client.headers["authorization"] = f"Bearer {TOKEN}"
    return client


def idle_run(home, job, at, **options):
    """A scheduled run that finds nothing to do."""
    (home.path / "cron").mkdir(exist_ok=True)
    (home.path / "cron" / "jobs.json").write_text(json.dumps({"jobs": [{"id": "ab12cd34ef56", "name": job}]}))
    session = f"cron_ab12cd34ef56_{time.strftime('%Y%m%d_%H%M%S', time.gmtime(at))}"
    messages = (user("Look for new mail."), sh("mailbox list --json", "[]"), say("[SILENT]"))
    home.add(*messages, session=session, at=at, source="cron", **options)
