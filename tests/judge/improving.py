"""A skill whose description misses its requests, and a lab that runs in an instant."""

import json
import sys

from tests.conftest import ROOT

# Loads the skill if its description has the request's first word, and leaves a transcript that shows it.
AGENT = f"""
import pathlib, sys
sys.path.insert(0, {str(ROOT)!r})
from tests.support.hermes_home import Home, say, user, view
prompt, text = sys.argv[1], pathlib.Path(sys.argv[2], "filer/SKILL.md").read_text()
loads = view(text, "filer") if prompt.split()[0] in text else []
Home(pathlib.Path.home() / "history").add(user(prompt), loads, say("Done."))
"""


def lab_with_a_skill(tmp_path, data_folder, judge):
    """`judge` is the body of that table. Returns the arguments for `improve`."""
    folder, cases, agent = tmp_path / "filer", tmp_path / "cases.json", tmp_path / "agent.py"
    folder.mkdir()
    (folder / "SKILL.md").write_text("---\nname: filer\ndescription: Does things.\n---\n\n1. File it.\n")
    queries = [{"query": f"{'bill' if n < 10 else 'joke'} {n}", "should_trigger": n < 10} for n in range(20)]
    cases.write_text(json.dumps(queries))
    agent.write_text(AGENT)
    command = json.dumps([sys.executable, str(agent), "{prompt}", "{skills}"])
    data_folder.mkdir()
    (data_folder / "config.toml").write_text(
        f'[judge]\n{judge}\n[lab]\nagent = "command"\ncommand = {command}'
    )
    return [folder, "--cases", cases, "-y"]
