"""Which plugins count as installed, and one skill across a plugin's version folders."""

import json
import sqlite3
from contextlib import closing

from skillgauge.skills.catalog import installed_skills
from skillgauge.sources.plugins import claude_skill_roots, codex_skill_roots
from store.database import Store
from store.plugin_keys import join_plugin_versions
from tests.support.codex_home import START, Rollout


def install(root, name):
    (folder := root / "skills" / name).mkdir(parents=True)
    (folder / "SKILL.md").write_text(f"---\nname: {name}\n---\nDo it.")
    return root


def names(roots):
    return sorted(skill.name for skill in installed_skills(roots))


def test_claude_code_has_only_the_installed_version_of_plugins_that_are_on(tmp_path):
    cache = tmp_path / "plugins/cache/m"
    places = {f"{name}@m": install(cache / name / "1", name) for name in ("on", "off")}
    install(cache / "on" / "2", "not-yet")
    install(cache / "removed" / "1", "removed")
    listing = {"plugins": {plugin: [{"installPath": str(place)}] for plugin, place in places.items()}}
    (tmp_path / "plugins/installed_plugins.json").write_text(json.dumps(listing))
    (tmp_path / "settings.json").write_text('{"enabledPlugins": {"off@m": false}}', encoding="utf-8-sig")
    assert names(claude_skill_roots(tmp_path)) == ["on"]


def test_codex_leaves_out_plugins_and_skills_that_are_off(tmp_path):
    for name in ("on", "off"):
        install(tmp_path / "plugins/cache/m" / name / "1", name)
        install(tmp_path, f"own-{name}")
    path = json.dumps(str(tmp_path / "skills/own-off/SKILL.md"))
    config = f'[plugins."off@m"]\nenabled = false\n[[skills.config]]\npath = {path}\nenabled = false\n'
    (tmp_path / "config.toml").write_text(config)
    assert names(codex_skill_roots(tmp_path, tmp_path / "none")) == ["on", "own-on"]


def scan_three(cli, home):
    for at, (place, words) in enumerate([("a/1", "sweep it"), ("a/2", "now mop"), ("b/1", "hire help")]):
        read = f"cat /u/.codex/plugins/cache/m/{place}/skills/tidy/SKILL.md"
        rollout = Rollout(home, START + 100 * at).ask("Tidy up")
        rollout.shell(read, f"---\nname: tidy\n---\n{words}").shell("make").answer()
    cli("scan", home)


def keys(cli):
    return sorted(use["skill_key"] for use in cli.json("uses")["uses"])


def test_an_update_of_a_plugin_keeps_its_skill_and_another_plugins_is_another(cli, tmp_path):
    scan_three(cli, tmp_path / "codex")
    assert keys(cli) == ["tidy", "tidy", "tidy@b"]


def test_skills_that_were_stored_apart_are_joined(cli, tmp_path, data_folder):
    scan_three(cli, tmp_path / "codex")
    with Store(data_folder) as store:
        with store.transaction():
            [digest] = store.rows("SELECT digest FROM versions WHERE text LIKE '%now mop'")[0]
            store.run("INSERT INTO skills VALUES ('tidy@2', 'tidy')")
            store.run("UPDATE uses SET skill = 'tidy@2' WHERE skill_digest = ?", digest)
            store.run("UPDATE versions SET skill = 'tidy@2' WHERE digest = ?", digest)
            store.run("UPDATE skill_folders SET skill = 'tidy@2' WHERE folder LIKE '%/a/2/%'")
        assert keys(cli) == ["tidy", "tidy@2", "tidy@b"]
        with closing(sqlite3.connect(store.path)) as connection:
            join_plugin_versions(connection)
    assert keys(cli) == ["tidy", "tidy", "tidy@b"]
    assert "+now mop" in cli.json("history", "tidy")["versions"][1]["diff"]
