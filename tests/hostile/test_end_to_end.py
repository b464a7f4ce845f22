"""What the commands print, write and send, given secrets and markup in every part of a history."""

import csv
import json
import os
import sys

from tests.hostile.planted import PLACES, SECRET
from tests.support import claude_home as claude
from tests.support import hermes_home as hermes
from tests.support.codex_home import Rollout
from tests.support.messages_api import MessagesServer

KEY = f"ghp_{SECRET}"


def run_everything(cli, out):
    """Returns what each command printed. Files go to `out`."""
    out.mkdir()
    uses = (cli("scan"), cli.json("uses")["uses"])[1]
    name = max({use["skill_name"] for use in uses}, key=[use["skill_name"] for use in uses].count)
    commands = [("tick", "--mode", "once"), ("skills",), ("skills", "--json"), ("uses",), ("uses", "--json")]
    commands += [("alerts",), ("status",), ("show", uses[0]["id"]), ("history", "--show", "#1", "--", name)]
    commands += [
        ("evaluate", "--all", "--no-judge", "-o", out / f"report.{end}") for end in ("html", "md", "json")
    ]
    commands += [
        ("history", "-o", out / "history.html", "--", name),
        ("evaluate", "--review", "--last", "2", "--", name),
    ]
    commands += [("export", out / target) for target in ("results", "uses.csv", "uses.jsonl")]
    return {" ".join(map(str, c[:2])): (done := cli(*c)).stdout + done.stderr for c in commands}


def files_in(*folders):
    return [file for folder in folders for file in folder.rglob("*") if file.is_file()]


def test_planted_secrets_reach_no_output_file_or_judge(
    cli, home, user_home, data_folder, tmp_path, monkeypatch
):
    secrets = [place.format(SECRET) for place in PLACES]
    text = hermes.DEPLOY.replace("Run the tests", f"Use `{KEY}` to test").replace("Build and", KEY)
    text = text.replace("Build it:", f"**Password:** `{SECRET}` builds it:").replace("1.0.0", KEY)
    text += "\n\n".join(secrets) + f"\n\n```sh\nTOKEN={SECRET} rm -rf /\n```\n[a](scripts/{KEY}.py)\n"
    home.install(text)
    for secret in secrets:
        failed = hermes.sh(f"sitegen build {secret}", f"error: {secret}", 1)
        home.add(hermes.user(secret), hermes.view(text), failed, hermes.say(f"I could not: {secret}"))
        failed = claude.tool("Bash", f"Exit code 1\n{secret}", True, command=f"npm test {secret}")
        claude.write(user_home / ".claude", claude.user(secret), claude.skill(), failed, claude.say(secret))
    Rollout(user_home / ".codex").ask(KEY).inject(KEY, text).shell(f"npm test {KEY}", KEY, 1).add(
        KEY, {}
    ).answer(KEY)
    home.add(hermes.user("Go"), hermes.view(text, KEY), hermes.steps(), hermes.say("Done."))
    home.add(
        hermes.user("Go"),
        hermes.view(text),
        hermes.sh(f"sitegen build --password {SECRET}", f"{SECRET}: not found", 1),
        hermes.say("I could not."),
    )
    home.add(
        hermes.user("Go"),
        hermes.view(text),
        hermes.sh(f"sitegen build --password {SECRET}", f"error: no such file {SECRET}", 1),
        hermes.say("I could not."),
    )
    named = home.install(hermes.DEPLOY.replace("deploy-site", KEY), "other")
    with MessagesServer() as server:
        data_folder.mkdir(mode=0o700)
        (data_folder / "config.toml").write_text(f'[judge]\nbase_url = "{server.url}"\n')
        monkeypatch.setenv("ANTHROPIC_API_KEY", "scripted")
        seen = run_everything(cli, tmp_path / "out")
    for more in ((), ("--json",)):
        seen[f"lint {more}"] = cli("lint", named.parent, *more, exits=(1,)).stdout
        seen[f"trace {more}"] = cli("trace", home.path, *more).stdout
    assert server.requests
    seen["judge"] = json.dumps(server.requests)
    seen |= {str(f): f"{f} {f.read_bytes()}" for f in files_in(data_folder, tmp_path / "out")}
    leaks = {
        where: said[max(at - 60, 0) : at + 20]
        for where, said in seen.items()
        if (at := said.lower().find(SECRET[:8].lower())) >= 0
    }
    assert not leaks, "\n".join(map(str, leaks.items()))


def test_names_and_text_stay_inert_and_files_private(cli, home, data_folder, tmp_path):
    markup = '=1+1<script>x</script>"] @all <!here> \x1b]0;t\x07\x9b2J\u202e'
    names = [markup, markup, "..", "../../escaped", "a\\..\\..\\b", "CON", "a\0b\ud800"]
    for name in names:
        text = hermes.DEPLOY.replace("deploy-site", json.dumps(name)).replace("Build it", markup)
        failed = hermes.sh(f"sitegen build '{markup}'", f"error {markup}", 1)
        home.add(hermes.slash(markup, text), failed, hermes.say("I could not."), model=markup)
    home.install(text.replace("Build and", markup))
    out, before, umask = tmp_path / "out", set(files_in(tmp_path)), os.umask(0o022)
    try:
        printed = run_everything(cli, out)
    finally:
        os.umask(umask)
    ours = files_in(out, data_folder)
    assert {file.parent for file in set(files_in(tmp_path)) - before - set(ours)} <= {home.path}
    for where, said in printed.items():
        assert not set(said) & set("\0\x07\x1b\x9b\u202e"), where
    assert "failed" in printed["tick --mode"]
    assert not set(printed["tick --mode"]) & set("@<")
    for page in ("report.html", "history.html"):
        assert "&lt;script" in (html := (out / page).read_text("utf-8"))
        assert "<script" not in html
    with (out / "uses.csv").open(encoding="utf-8-sig", newline="") as stream:
        cells = [cell for row in csv.reader(stream) for cell in row]
    assert any(cell.startswith("'=1+1") for cell in cells)
    assert not any(cell.startswith(("=", "@")) for cell in cells)
    if sys.platform != "win32":
        private = [
            data_folder,
            *files_in(data_folder),
            *out.glob("report.*"),
            out / "history.html",
            out / "uses.csv",
        ]
        assert not [file for file in private if file.stat().st_mode & 0o077]
