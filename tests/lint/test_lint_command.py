import json

import pytest

from skillgauge.lint import lint_skill, lint_text
from skillgauge.skills.catalog import read_skill

HEAD = "---\nname: a\ndescription: Use when asked.\n---\n"


def make(folder, body="Be brief.\n", files=None):
    for name, text in {"SKILL.md": HEAD + body, **(files or {})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def found(folder):
    findings = lint_skill(read_skill(folder), disable=["skill-spec"])
    return [(finding.rule, finding.file, finding.line) for finding in findings]


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Be brief.", ["front-matter"]),
        ("---\nname: a\n---\nx", ["front-matter"]),
        ("---\nname: a\ndescription: Use when: x\n---\nx", ["front-matter"]),
        ("---\nname: 周报\ndescription: 当用户要周报时使用\nargument-hint: [a] [b]\n---\nx", ["skill-spec"]),
        ("---\nname: a\ndescription: Reports.\n---\nx", ["description-signal"]),
        (f"---\nname: a\ndescription: {'word ' * 12}Use when asked\n---\nx", ["description-cut"]),
        (HEAD + "# Title\n", ["structure"]),
        (HEAD + "```sh\nls\n", ["structure"]),
        (HEAD + "```sh\n```", []),
        (HEAD + "x\n" * 495, []),
        (HEAD + "x\n" * 496, ["too-long"]),
        (HEAD + "[a](gone.md)", []),
        (HEAD + "<!-- skillgauge-disable too-long -->\n\n" + "x\n" * 500, []),
    ],
)
def test_rules_on_text_however_it_is_saved(text, rules):
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        assert [finding.rule for finding in lint_text(saved)] == rules


def test_only_a_real_reference_is_missing(tmp_path):
    body = (
        '```python\n@tool(name="x")\nopen("scripts/a.py")\n```\n'
        "See [this](a%20b.md#top), [that](https://example.com/a.md) and `[x](y.md)`.\n"
        "Save it to `assets/out.png`, or use your `scripts/deploy.sh`.\n"
        "Read [the rest](gone.md).\n"
    )
    assert found(make(tmp_path, body, {"a b.md": "x"})) == [("missing-file", "SKILL.md", 11)]


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("Type ``a`` or `get[T](gone.json)`.", []),
        ("Type `` `[a](gone.md)` ``.", []),
        ("A span `over two\nlines[T](gone.md)` ends here.", []),
        ("An escaped \\[a](gone.md), <!-- [a](gone.md) --> and a](gone.md).", []),
        ("A note.[^1]\n\n[^1]: gone.md\n\n```\n[a]: gone.md\n```", []),
        ("An escaped \\` leaves [a](gone.md) a link \\`.", [5]),
        ("A lone `` leaves\n[`a`](gone(1).md 'title') a link `.", [6]),
        ("[![a](gone.png)](https://example.com)\n\n> [b]: <gone too.md>", [5, 7]),
    ],
)
def test_links_and_code_spans_are_those_that_markdown_sees(tmp_path, body, lines):
    assert [row[2] for row in found(make(tmp_path, body + "\n"))] == lines


@pytest.mark.parametrize(
    ("body", "count"),
    [
        (
            "- **Examples:** `references/a.md` for all tables that a team keeps, or `assets/b.png`.",
            0,
        ),
        ("- **Tables:** `references/a.md`", 1),
        ("Such work may call for a `scripts/a.py` helper.", 0),
        (
            "For example:\n```\nb/\n├── SKILL.md\n└── references/\n  └── a.md\n```\nRead `references/a.md`.",
            0,
        ),
        ("Layout:\n```\na/\n├── SKILL.md\n└── references/\n    └── a.md\n```\nRead `references/a.md`.", 1),
    ],
)
def test_a_path_that_only_illustrates_is_not_missing(tmp_path, body, count):
    assert len(found(make(tmp_path, body + "\n"))) == count


@pytest.mark.parametrize("with_bash", [True, False])
def test_scripts_are_checked_and_not_run(tmp_path, monkeypatch, with_bash):
    if not with_bash:
        monkeypatch.setenv("PATH", "")
    files = {
        "a.py": '"""Never rm -rf /."""\nimport os\nBAD = ["rm -rf /"]\ndb.execute("DROP TABLE a")\n',
        "b.sh": "exit\n# never\nDROP TABLE a;\n"
        "# skillgauge-disable-next-line dangerous-command\nDROP TABLE b;",
        "c.py": "def f(:\n",
        "d": "#!/bin/sh\nif true; then\n",
        "e.sh": f"echo > '{tmp_path}/ran'\r\nif true; then\r\n  ls\r\nfi\r\n",
    }
    rows = found(make(tmp_path, files=files))
    assert [row[2] for row in rows[:2]] == [4, 3]
    assert [row[:2] for row in rows] == [
        ("dangerous-command", "a.py"),
        ("dangerous-command", "b.sh"),
        ("script-syntax", "c.py"),
        ("script-syntax", "d"),
    ]
    assert not (tmp_path / "ran").exists()


def test_namesakes_are_named_and_an_unreadable_skill_stops_nothing(cli, tmp_path):
    one, two, bad = (make(tmp_path / "all" / name) for name in ("one", "two", "bad"))
    (bad / "SKILL.md").write_bytes("中文".encode("gbk"))
    report = cli.json("lint", tmp_path / "all", "--disable", "skill-spec", exits=(2,))
    assert "not UTF-8" in report["errors"][0]
    (first,), (_,) = (skill["issues"] for skill in report["skills"])
    assert str(one) in first["summary"]
    assert str(two) in first["summary"]


def test_files_name_their_skill_once_and_sarif_points_at_the_line(cli, tmp_path):
    make(tmp_path / "my skill", "[a](gone.md)\n", {"scripts/a.py": ""})
    (tmp_path / "README.md").touch()
    paths = ("my skill/SKILL.md", "my skill/scripts/a.py", "README.md")
    assert "no SKILL.md" in cli("lint", *paths, cwd=tmp_path, exits=(2,)).stderr
    log = json.loads(cli("lint", "--sarif", "--skip-other-files", *paths, cwd=tmp_path, exits=(1,)).stdout)
    (result,) = (r for r in log["runs"][0]["results"] if r["ruleId"] == "missing-file")
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("my%20skill/SKILL.md", 5)


def test_rules_are_switched_off_by_flag_or_settings(cli, tmp_path, data_folder):
    skill = make(tmp_path / "a", "[a](gone.md)\n")
    assert "不存在" in cli("lint", skill, "--lang", "zh", exits=(1,)).stdout
    cli("lint", skill, "--disable", "missing-file")
    assert "unknown lint rule" in cli("lint", skill, "--disable", "typo", exits=(2,)).stderr
    data_folder.mkdir(exist_ok=True)
    (data_folder / "config.toml").write_text('[lint]\ndisable = ["missing-file"]\n')
    cli("lint", skill)
