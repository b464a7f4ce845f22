"""What a run is given of the user's settings."""

import json
import sys
import tomllib

import pytest
import yaml

from skillgauge.errors import SkillgaugeError
from skillgauge.lab import agents
from skillgauge.lab.execution import execute
from skillgauge.lab.trial import Trial
from skillgauge.settings import Lab, load_settings
from tests.agents.hermes import NEEDS_HERMES
from tests.agents.model import answer, shell

# Stands in for the engine: it notes each call, and runs a command in the folder mounted as /workspace.
DOCKER = """
import json, pathlib, subprocess, sys
here, words = pathlib.Path(__file__).parent, sys.argv[1:]
with (here / "calls").open("a") as log:
    print(json.dumps(words), file=log)
if words[0] == "run":
    (here / "mount").write_text(next(w for w in words if w.endswith(":/workspace")).partition(":")[0])
if words[0] == "run" or words[0] == "ps" and "skillgauge-run" in str(words):
    print("c0ffee")
if words[0] == "exec":
    script = words[-1].replace("/workspace", (here / "mount").read_text())
    sys.exit(subprocess.call(["bash", "-c", "export PLACE=container\\n" + script]))
"""


@pytest.fixture
def planned(user_home, tmp_path, monkeypatch):
    """Writes the user's files, and gives the launch."""
    monkeypatch.chdir(user_home)

    def plan(agent, files):
        for name, text in files.items():
            (user_home / name).parent.mkdir(parents=True, exist_ok=True)
            (user_home / name).write_text(text, encoding="utf-8")
        lab = Lab(agent=agent, executable=sys.executable)
        home = agents.home_in(tmp_path / "run", lab)
        return agents.plan(lab, agents.Place(home, tmp_path / "work", "go", None, "stamp"))

    return plan


def test_hermes_keeps_all_of_its_active_profile_but_what_is_unwanted(planned):
    kept = {
        "provider_routing": {"data_collection": "deny"},
        "fallback_providers": [{"model": "😀"}],
        "new": 1e-9,
    }
    unwanted = {"hooks": {"a": 1}, "telegram": {"a": 1}, "memory": {"provider": "x"}}
    skills = {"skills": {"external_dirs": ["/x"], "disabled": ["stamp", "rival"]}}
    launch = planned(
        "hermes",
        {
            ".hermes/active_profile": "work\n",
            ".hermes/config.yaml": "model: other",
            ".hermes/profiles/work/config.yaml": yaml.safe_dump(kept | unwanted | skills),
            ".hermes/profiles/work/.env": "KEY='a b'\nexport HERMES_HOME=/real\n",
        },
    )
    config = yaml.safe_load(launch.files["config.yaml"])
    assert config.pop("terminal")["backend"] == "local"
    assert config == kept | {"memory": {}, "skills": {"disabled": ["rival"]}, "curator": {"enabled": False}}
    assert launch.files[".env"] == b"KEY='a b'\n"


@pytest.mark.parametrize(
    "files",
    [
        {".hermes/config.yaml": "terminal: {backend: docker, docker_network: 'false'}"},
        {
            ".hermes/config.yaml": "terminal: {env_type: docker}",
            ".hermes/.env": "TERMINAL_DOCKER_NETWORK=false",
        },
        {".hermes/.env": '\ufeffTERMINAL_ENV="docker"\r\nTERMINAL_DOCKER_NETWORK=false\r\n'},
    ],
)
def test_docker_is_kept_wherever_it_is_set(planned, files):
    launch = planned("hermes", files)
    terminal = yaml.safe_load(launch.files["config.yaml"])["terminal"]
    assert (terminal["backend"], terminal["docker_network"]) == ("docker", "false")
    assert launch.env["TERMINAL_ENV"] == "docker"


@pytest.mark.parametrize(
    ("agent", "files", "said"),
    [
        ("hermes", {".hermes/config.yaml": "terminal: {backend: ssh}"}, "on ssh"),
        ("hermes", {".hermes/.env": "TERMINAL_ENV=yet-unknown"}, "on yet-unknown"),
        ("hermes", {".hermes/.container-mode": "backend=podman"}, "in a container"),
        ("hermes", {".hermes/active_profile": "gone"}, "'gone'"),
        ("hermes", {".hermes/config.yaml": "terminal: {backend: docker"}, "config.yaml"),
        ("claude-code", {".claude/settings.json": "[]"}, "no table"),
        ("codex", {".codex/environments.toml": 'default = "box"'}, "elsewhere"),
    ],
)
def test_nothing_runs_where_a_sandbox_might_be_lost(planned, agent, files, said):
    with pytest.raises(SkillgaugeError, match=said):
        planned(agent, files)


def test_claude_code_keeps_the_projects_sandbox_and_guards_the_real_folders(planned, user_home):
    project = {
        "sandbox": {"enabled": True, "filesystem": {"denyRead": ["~/.ssh"]}},
        "permissions": {"allow": ["Bash"], "deny": ["WebFetch"]},
    }
    own = {"new": 1, "enabledPlugins": {"a": True}}
    files = {".claude/settings.json": json.dumps(own), ".claude/settings.local.json": json.dumps(project)}
    settings = json.loads(planned("claude-code", files).files["settings.json"])
    assert settings["sandbox"]["filesystem"]["denyRead"] == ["~/.ssh", str(user_home / ".ssh")]
    assert (settings["permissions"]["deny"], "Bash" in settings["permissions"]["allow"]) == (
        ["WebFetch"],
        False,
    )
    assert (settings["new"], "enabledPlugins" in settings) == (1, False)


def test_codex_keeps_the_sandbox_of_its_profile(planned):
    written = 'profile = "safe"\nsqlite_home = "/x"\n[profiles.safe]\nsandbox_mode = "read-only"'
    launch = planned("codex", {".codex/config.toml": written})
    assert set(tomllib.loads(launch.files["config.toml"].decode())) == {"profile", "profiles", "features"}
    assert (launch.sandbox, "--sandbox" in str(launch.arguments)) == ("sandbox_mode: read-only", False)


def test_real_hermes_works_in_a_container_of_its_own(hermes, data_folder, tmp_path, monkeypatch):
    (engine := tmp_path / "engine/docker").parent.mkdir()
    engine.write_text(f"#!{sys.executable}{DOCKER}")
    engine.chmod(0o700)
    monkeypatch.setenv("HERMES_DOCKER_BINARY", str(engine))
    monkeypatch.setenv("PATH", str(engine.parent), prepend=":")
    hermes.configure(
        terminal={"backend": "docker", "docker_network": False, "docker_volumes": ["/x:/workspace"]}
    )
    profile = hermes.home / "profiles/work"
    profile.mkdir(parents=True)
    (hermes.home / "config.yaml").rename(profile / "config.yaml")
    (hermes.home / "active_profile").write_text("work")
    hermes.model.policy = lambda asked: [shell("echo $PLACE $(cat in) > out"), answer("Done.")][
        len(asked.results)
    ]
    run = execute(Trial("a", "go", inputs={"in": b"given"}), load_settings(data_folder))
    assert (run.status, run.outputs) == ("ok", {"out": b"container given\n"})
    calls = [json.loads(line) for line in (engine.parent / "calls").read_text().splitlines()]
    (started,) = [call for call in calls if "hermes-task-id=default" in call]
    assert "--network=none" in started and "--label=skillgauge-run=" in str(started)
    assert "hermes-task-id" not in str([call for call in calls if call[0] == "ps"])
    assert (calls[-1][0], calls[-1][-1]) == ("rm", "c0ffee")


for mark in NEEDS_HERMES:
    mark(test_real_hermes_works_in_a_container_of_its_own)
