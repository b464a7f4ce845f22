"""To retire a skill needs proof."""

import json
import os
import time

import pytest

from skillgauge.findings.dead_weight import follow_growth, unused
from skillgauge.sources import open_home
from skillgauge.sources.listing import read_listing
from tests.support.hermes_home import DEPLOY, good, say, user

DAY = 86_400
LONG_AGO = time.time() - 90 * DAY


def put(root, name, front="", body="Do it.", at=LONG_AGO):
    (folder := root / name).mkdir(parents=True, exist_ok=True)
    text = f"---\nname: {name}\ndescription: {'Words and words. ' * 20}\n{front}\n---\n{body}\n"
    (folder / "SKILL.md").write_text(text, encoding="utf-8")
    os.utime(folder / "SKILL.md", (at, at))
    return folder


def talk(home, days=40, **columns):
    home.add(good(), at=time.time() - 50 * DAY)
    for day in range(days):
        key = f"cron_a1_20260101_{day:06}" if columns else None
        home.add(user("Hello."), say("Hello."), at=time.time() - (49 - day) * DAY, session=key, **columns)


def retired(cli):
    cli("scan")
    return [skill["name"] for skill in cli.json("skills")["skills"] if skill["verdict"] == "retire"]


def test_only_what_is_in_the_prompt_and_needed_by_nothing_is_retired(cli, home):
    skills = home.path / "skills"
    home.install(DEPLOY + "\nFor pictures see `helper`.\n")
    for name in ("闲置", "off", "pinned", "counted", "scheduled", "helpers-helper", "named-by-idle"):
        put(skills, name)
    put(skills, "idle", body="See named-by-idle.")
    put(skills, "helper", body="Then use helpers-helper.")
    put(skills, "elsewhere", "platforms: [plan9]")
    put(skills, "conditional", "metadata: {hermes: {requires_tools: [browser]}}")
    put(skills, "new", at=time.time() - 20 * DAY)
    (home.path / "config.yaml").write_text("skills:\n  disabled: ['off']\n")
    (skills / ".usage.json").write_text(json.dumps({"pinned": {"pinned": True}, "counted": {"use_count": 1}}))
    (home.path / "cron").mkdir()
    (home.path / "cron/jobs.json").write_text(json.dumps({"jobs": [{"id": "a", "skills": ["scheduled"]}]}))
    talk(home)
    assert retired(cli) == ["idle", "named-by-idle", "闲置"]
    [finding] = cli.json("findings")["findings"]
    assert (finding["kind"], finding["uses"]) == ("dead_weight", 3)
    assert 50 < finding["cost"]["tokens"] < 65  # Three lines, each with 60 characters of description.


@pytest.mark.parametrize(
    ("file", "text"),
    [("skills/.usage.json", '{"idle": {"pinned": true}}'), ("SOUL.md", "Begin each day with idle.")],
)
def test_the_next_scan_sees_what_has_come_to_spare_a_skill(cli, home, file, text):
    put(home.path / "skills", "idle")
    talk(home)
    assert retired(cli) == retired(cli) == ["idle"]
    (home.path / file).write_text(text)
    assert retired(cli) == []


@pytest.mark.parametrize("history", [{"days": 12}, {"source": "cron"}])
def test_a_short_or_unattended_history_proves_nothing(cli, home, history):
    put(home.path / "skills", "idle")
    talk(home, **history)
    assert retired(cli) == []


def test_it_closes_when_they_are_switched_off_and_an_idle_tick_reads_no_list(cli, home, monkeypatch):
    put(home.path / "skills", "idle")
    talk(home)
    assert "never loaded" in cli("tick", "--quiet").stdout
    with monkeypatch.context() as patch:
        patch.delattr("skillgauge.sources.listing.read_listing")
        assert cli("tick", "--quiet").stdout == ""
    (home.path / "config.yaml").write_text("skills:\n  disabled: [idle]\n")
    assert "Fixed" in cli("tick", "--quiet").stdout
    assert retired(cli) == []


def test_a_jump_is_told_and_retires_nothing_though_the_files_are_old(cli, home):
    home.install()
    talk(home)
    assert cli("tick", "--quiet").stdout == ""
    for number in range(40):
        put(home.path / "skills", f"pack-{number}")
    assert "jumped" in cli("tick", "--quiet").stdout
    assert retired(cli) == []
    (home.path / "skills").rename(home.path / "gone")
    home.install()
    assert "Fixed" in cli("tick", "--quiet").stdout


def dead_in(path, loaded=()):
    listing = read_listing(open_home(path))
    times = [time.time() - day * DAY for day in range(40, 0, -1)]
    return unused(str(path), listing, follow_growth(None, listing, time.time()), loaded, times).skills


def test_claude_code_spares_the_manual_the_counted_and_a_plugin_in_use(user_home):
    home = user_home / ".claude"
    for name in ("idle", "counted", "instructed"):
        put(home / "skills", name)
    put(home / "skills", "manual", "disable-model-invocation: true")
    for plugin, name in (("a", "used"), ("a", "sibling"), ("b", "alone"), ("c", "dark")):
        put(home / f"plugins/cache/market/{plugin}/1/skills", name)
    (home / "settings.json").write_text(json.dumps({"enabledPlugins": {"c@market": False}}))
    (home / "CLAUDE.md").write_text("Always finish with /instructed.")
    (user_home / ".claude.json").write_text(json.dumps({"skillUsage": {"counted": {"usageCount": 2}}}))
    assert dead_in(home, ["used"]) == ["alone", "idle"]


def test_codex_spares_its_own_and_the_explicit(user_home):
    skills = user_home / ".codex/skills"
    put(skills, "idle")
    put(skills / ".system", "bundled")
    (agents := put(skills, "explicit") / "agents").mkdir()
    (agents / "openai.yaml").write_text("policy:\n  allow_implicit_invocation: false\n")
    assert dead_in(skills.parent) == ["idle"]


def test_a_history_that_cannot_be_read_whole_proves_nothing_and_mends_nothing(cli, home):
    put(home.path / "skills", "idle")
    talk(home)
    assert "never loaded" in cli("tick", "--quiet").stdout
    home.database.write_bytes(b"not a database" * 99)
    assert "Fixed" not in cli("tick", "--quiet").stdout
    assert cli.json("findings")["findings"] == []
