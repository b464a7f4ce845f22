import os
import subprocess
import sys

import pytest

from skillgauge_cli.output import json_text, print_json_list
from tests.support.hermes_home import good


@pytest.mark.parametrize("count", [0, 1, 50, 51, 120])
def test_a_streamed_list_is_the_same_text_as_a_whole_one(capsys, count):
    items = [{"n": n, "said": ["好\u202e", {"deep": "  0"}]} for n in range(count)]
    print_json_list("uses", iter(items))
    assert capsys.readouterr().out == json_text(uses=items) + "\n"


def test_sorted_json_keeps_its_order_across_pages(cli, home, monkeypatch):
    monkeypatch.setattr("store.uses._PAGE", 2)
    sessions = {size: home.add(good(), tokens=size) for size in (3000, 1000, 5000, 2000, 4000)}
    cli("scan")
    listed = cli.json("uses", "--sort", "tokens")["uses"]
    assert [use["session_id"] for use in listed] == [sessions[n] for n in sorted(sessions, reverse=True)]


@pytest.mark.parametrize("arguments", [["uses"], ["uses", "--json"], ["findings"]])
def test_a_reader_that_has_gone_is_no_error_to_print(cli, home, monkeypatch, arguments):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    home.add(good())
    cli("scan")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [sys.executable, "-m", "skillgauge_cli", *arguments]
        assert subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, check=False).stderr == b""
