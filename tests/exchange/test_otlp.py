import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from skillgauge.errors import MissingExtraError
from skillgauge.exchange import otlp
from tests.support.hermes_home import failing

protocol = pytest.importorskip("opentelemetry.proto.collector.logs.v1.logs_service_pb2")


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        request = protocol.ExportLogsServiceRequest.FromString(
            self.rfile.read(int(self.headers["Content-Length"]))
        )
        self.server.paths.append(self.path)
        self.server.events += [e for r in request.resource_logs for s in r.scope_logs for e in s.log_records]
        self.send_response(401 if self.path == "/closed" else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()


@pytest.fixture
def collector():
    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        server.paths, server.events, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_each_score_is_an_event_at_the_address_given(cli, home, collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", f"{collector.url}/other")
    home.add(failing())
    cli("scan")
    (use,) = cli.json("uses")["uses"]
    assert cli.json("export", "--otlp", collector.url)["events"] == len(collector.events) == 3
    named = [pair for event in collector.events for pair in event.attributes]
    sent = [pair.value.string_value for pair in named if pair.key == "gen_ai.evaluation.name"]
    assert sent == ["overall", "effectiveness", "efficiency"]  # A first use has no cost to compare with.
    assert collector.paths == ["/v1/logs"]
    assert {event.event_name for event in collector.events} == {"gen_ai.evaluation.result"}
    overall = {pair.key: pair.value for pair in collector.events[0].attributes}
    assert overall["gen_ai.evaluation.score.value"].double_value == use["overall_score"]
    assert overall["gen_ai.evaluation.score.label"].string_value == "failed"
    refused = cli("export", "--otlp", f"{collector.url}/closed", exits=(2,)).stderr
    assert "failed after 0 event(s)" in refused
    assert "401" in refused
    assert "address" in cli("export", "--otlp", "", exits=(2,)).stderr


def test_the_extra_is_named_when_it_is_missing(collector, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.resources", None)
    with pytest.raises(MissingExtraError, match="otel"):
        otlp.send(collector.url, [])
