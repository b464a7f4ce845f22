"""Input past the size limits, and files as users save them."""

import json
import os
import sys

import pytest

from skillgauge.errors import SkillgaugeError
from skillgauge.settings import load_settings
from skillgauge.shell import commands as shell
from skillgauge.skills.catalog import installed_skills, read_skill
from skillgauge.skills.procedure import read_plan
from skillgauge.skills.snippets import MAX_SNIPPETS
from skillgauge.sources import conversations, open_path
from skillgauge_cli.output import json_text
from tests.support import claude_home as claude
from tests.support import hermes_home as hermes
from tests.support.codex_home import Rollout

HUGE = 200 * 2**20


def test_a_200_mb_result_is_refused_in_each_format_and_the_rest_is_scored(cli, home, user_home):
    home.add(hermes.good())
    session = home.add(hermes.good())
    last = "(SELECT max(id) FROM messages WHERE session_id = ? AND role = 'tool')"
    home.sql(f"UPDATE messages SET content = zeroblob({HUGE}) WHERE id = {last}", session)
    gateway = home.path / "sessions" / "gateway.jsonl"
    gateway.parent.mkdir()
    gateway.write_text('{"role": "user", "content": "Go"}\n')
    rollout = Rollout(user_home / ".codex").ask("Go").inject("deploy-site", hermes.DEPLOY)
    files = [gateway, claude.write(user_home / ".claude", claude.good()), rollout.file]
    for file in files:
        os.truncate(file, HUGE)
    report = cli.json("scan", exits=(2,))
    assert report["scored"] == 1
    for file in [home.database, *files]:
        assert any(file.name in said and "limit of 64 MB" in said for said in report["problems"])
    home.database.unlink()


def test_deep_json_costs_a_line_and_half_an_emoji_costs_nothing(tmp_path):
    file = claude.write(tmp_path, claude.user("Go \ud83d \U0001f600 \\ud83d"), claude.skill())
    with file.open("a") as stream:
        stream.write('{"a":' * 100_000 + "\n")
    [session] = conversations(open_path(file)[0])
    assert session.turns[0].prompt == "Go ? \U0001f600 \\ud83d"
    assert session.oddities == {"damaged line": 1}


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and names that are not Unicode")
def test_loops_pipes_and_odd_file_names(cli, home, user_home, tmp_path):
    folder = home.install()
    (folder / "again").symlink_to(folder.parent)
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    (folder.parent / "pipe").mkdir()
    os.mkfifo(folder.parent / "pipe" / "SKILL.md")
    assert [skill.name for skill in installed_skills([folder.parent])] == ["deploy-site", "pipe"]
    assert "symbolic links" in cli("scan", tmp_path / "loop", exits=(2,)).stderr
    gbk = os.fsdecode("部署".encode("gbk"))
    odd = home.install("# A skill with no name", gbk)
    claude.write(user_home / ".claude", claude.good()).rename(
        user_home / f".claude/projects/-work/agent-{gbk}.jsonl"
    )
    assert cli.json("scan")["scored"] == 1
    assert len(cli.json("lint", odd)["skills"]) == 1
    assert json.loads(json_text(path=odd, text="\x9b"))["text"] == "\x9b"


def test_commands_are_cut_at_their_limits():
    assert len(shell.parse("a;" * 10**6)) == shell.MAX_COMMANDS
    assert len(shell.parse("a $(" * 400 + "b" + ")" * 400)) == shell.MAX_NESTING + 1
    [copy] = shell.parse("cp " + "a " * 5000 + "there")
    assert (len(copy.words), copy.words[-1]) == (shell.MAX_WORDS, "there")
    assert len(read_plan("`ls -l` " * 5000).snippets) == MAX_SNIPPETS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_files_from_windows_work_or_name_the_cause(tmp_path, encoding):
    text = hermes.DEPLOY.replace("Build it", "构建")
    (tmp_path / "SKILL.md").write_text(text, encoding, newline="\r\n")
    (tmp_path / "config.toml").write_text('# 设置\nlang = "zh"\n', encoding, newline="\r\n")
    if encoding == "utf-8-sig":
        assert (read_skill(tmp_path).text, load_settings(tmp_path).lang) == (text, "zh")
        return
    for read in (read_skill, load_settings):
        with pytest.raises(SkillgaugeError, match="UTF-8"):
            read(tmp_path)


@pytest.mark.parametrize(("name", "read"), [("SKILL.md", read_skill), ("config.toml", load_settings)])
def test_a_huge_file_is_refused(tmp_path, name, read):
    (tmp_path / name).touch()
    os.truncate(tmp_path / name, HUGE)
    with pytest.raises(SkillgaugeError, match="over the limit"):
        read(tmp_path)
