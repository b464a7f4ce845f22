"""Real apprise against a mock on the loopback address."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from daemon.alerting import put_alerts
from daemon.push import push
from skillgauge.results import Alert
from skillgauge.settings import load_settings
from skillgauge.wording import Note
from store import alerts
from store.database import Store

apprise = pytest.importorskip("apprise")

TOKEN = "0123456789abcdef"
DINGTALK = ({"errcode": 310000, "errmsg": "keywords not in content"}, {"errcode": 0, "errmsg": "ok"})
FEISHU = ({"code": 19024, "msg": "Key Words Not Found"}, {"code": 0, "StatusCode": 0, "msg": "success"})
SERVICES = {
    "dingtalk": (True, *DINGTALK),
    "wecombot": (True, {"errcode": 93000}, {"errcode": 0}),
    "feishu": (True, *FEISHU),
    "lark": (True, *FEISHU),
    "json": (False, DINGTALK[0], {"code": 200, "msg": "ok"}),
}


@pytest.fixture
def server():
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(self.server.answers.pop(0)).encode())

    with HTTPServer(("127.0.0.1", 0), Receiver) as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


@pytest.mark.parametrize("scheme", SERVICES)
def test_a_refusal_is_tried_again_until_it_is_taken(server, data_folder, monkeypatch, scheme):
    has_own_address, refusal, success = SERVICES[scheme]
    address, server.answers = f"127.0.0.1:{server.server_port}/", [*[refusal] * 6, success]
    url = f"{scheme}://{TOKEN if has_own_address else address}"
    if has_own_address:
        monkeypatch.setattr(type(apprise.Apprise.instantiate(url)), "notify_url", f"http://{address}")
        assert address in apprise.Apprise.instantiate(url).notify_url
    with Store(data_folder) as store:
        (data_folder / "config.toml").write_text(f'[notify]\nurls = ["{url}"]\n')
        put_alerts(store, [Alert("a", "deploy-site", "worse", 1, 1, [Note("It got worse")])])
        for _ in range(6):
            retry_at, failures = push(store, load_settings(data_folder))
            assert failures == len(alerts.unsent(store)) == 1 and retry_at > time.time()
            store.run("UPDATE alerts SET tried_at = 0")
        assert push(store, load_settings(data_folder)) == (None, 0)
        assert alerts.unsent(store) == server.answers == []
