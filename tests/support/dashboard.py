"""The dashboard, called in this process."""

from starlette.testclient import TestClient

from skillgauge_cli.dashboard.access import Access
from skillgauge_cli.dashboard.site import build

TOKEN = "a-token-for-this-test"


def stranger(app):
    """A client that has yet to show `TOKEN`."""
    return TestClient(build(app, Access.new(TOKEN)), base_url="http://127.0.0.1:8765")


def owner(app):
    """A client that sends the token with each request."""
    client = stranger(app)
    client.headers["authorization"] = f"Bearer {TOKEN}"
    return client
