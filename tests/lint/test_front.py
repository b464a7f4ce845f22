import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.lint import lint_skill, lint_text
from skillgauge.skills.catalog import read_skill

ABOUT_WORDING = ("description-signal", "description-cut")
SOUND = {"name": "name: a", "description": "description: Use when asked."}


def text_with(entry):
    others = [line for key, line in SOUND.items() if not entry.startswith(key)]
    return "\n".join(["---", entry, *others, "---", "Be brief.\n"])


def findings(entry):
    return lint_text(text_with(entry), disable=ABOUT_WORDING)


@pytest.mark.parametrize(
    ("key", "value", "severity", "said"),
    [
        ("description", "Fix issue #12 when it's open", "medium", 'reads only "Fix issue"'),
        ("description", "Count the # of rows", "medium", 'reads only "Count the"'),
        ("description", "#1 tool for rows", "medium", 'reads only ""'),
        ("description", "当用户提到 #周报 时使用", "medium", 'reads only "当用户提到"'),
        ("description", "Post to\n  #general", "medium", 'reads only "Post to"'),
        ("description", "Post to #general\n  when asked", "medium", "read as a comment"),
        ("description", "Use when: asked", "medium", "a colon in description"),
        ("description", "Rows.\n  Triggers: a, b", "medium", "a colon in description"),
        ("description", "[beta]", "medium", "as a list"),
        ("description", "[beta] Rows", "medium", "the [ that starts"),
        ("description", "{topic}", "medium", "as a map"),
        ("description", "**Fast** rows", "medium", "the * that starts"),
        ("description", "`jq` rows", "medium", "the ` that starts"),
        ("description", "> Rows", "medium", "the > that starts"),
        ("description", "&more rows", "medium", 'reads only "rows"'),
        ("description", "!important rows", "medium", 'reads only "rows"'),
        ("description", '"Hi" is the word', "medium", "the quotes in description"),
        ("description", "null", "medium", "as null"),
        ("name", "no", "medium", "as false"),
        ("name", "2048", "medium", "the number 2048"),
        ("name", "2025-01-02", "medium", "as a date"),
        ("version", "1.10", "low", "the number 1.1"),
        ("python", "3.10", "low", "the number 3.1"),
        ("at", "12:30", "low", "the number 750"),
        ("id", "010", "low", "the number 8"),
        ("language", "no", "low", "as false"),
        ("color", "#ff0000", "low", 'reads only ""'),
    ],
)
def test_it_says_what_yaml_reads_and_its_fix_gives_what_was_meant(key, value, severity, said):
    (finding,) = findings(f"{key}: {value}")
    assert finding.severity == severity
    assert said in finding.summary.render()
    fixed = finding.fix.values["entry"]
    assert yaml.safe_load(fixed) == {key: " ".join(value.split())}
    assert not findings(fixed)


@pytest.mark.parametrize(
    ("entry", "line", "severity", "said"),
    [
        ("description: One.\ndescription: Two.", 3, "medium", "given twice"),
        ("metadata:\n  a: b\n  a: c", 4, "medium", "given twice"),
        ("metadata:\n  a: b\n  note: see: this", 4, "medium", "a colon in note"),
        ("metadata:\n\ta: b", 3, "medium", "tab"),
        ("metadata: [a]", 2, "medium", "not a map"),
        ("description:\n  Use when: asked", 3, "medium", "as a map"),
        ("description：当用户要周报时使用", 2, "medium", "no key"),
        ("description:\xa0Rows #1", 2, "medium", "no key"),
        ("description: Rows\0 #1", 2, "medium", "unacceptable character"),
        ("description: Rows\nand columns", 3, "medium", "no key"),
        ('description: "In C:\\new"', 2, "medium", "\\n in description"),
        ('description: "In C:\\Users"', 2, "medium", "starts an escape"),
        ("description:", 2, "medium", "has no description"),
        ("tags: [se, no]", 2, "low", "as false"),
        ("name: " + "a" * 65, 2, "medium", "Codex skips"),
        ("name: My Skill", 2, "low", "lowercase"),
        ("name: my_skill", 2, "low", "lowercase"),
        ("name: my--skill", 2, "low", "two in a row"),
        ("name: -skill", 2, "low", "either end"),
        ("name: 周报", 2, "low", "Some validators"),
        ("compatibility: " + "a" * 501, 2, "low", "1 to 500"),
        ("compatibility: [linux]", 2, "low", "1 to 500"),
    ],
)
def test_a_fault_is_named_at_its_line(entry, line, severity, said):
    (finding,) = findings(entry)
    assert (finding.line, finding.severity) == (line, severity)
    assert said in finding.summary.render()


@pytest.mark.parametrize(
    "entry",
    [
        "name: 2fa-" + "a" * 60,
        "name: a # as the folder",
        "description: For C# and a#b, see https://a.example/b#c at 12:30.",
        "description: Rows. # Reword this.",
        "description: Rows  # reword this",
        "description: >-\n  Use when: issue #12\n  [is] *open*",
        'description: "One.\\nTwo, in C:\\\\new. \\"Three\\""',
        "version: 1.0 #bump",
        "version: 1.10.0\ncreated: 2025-01-02\nenabled: yes\ntemperature: 0.70\nlicense:",
        "version: !!str 1.10",
        "author: &me Us\nowner: *me",
        "argument-hint: [file] [format]",
        "metadata:\n  hermes:\n    tags: [a, b]\nallowed-tools:\n- Read",
    ],
)
def test_yaml_that_is_meant_passes(entry):
    assert not findings(entry)


def test_one_broken_entry_hides_no_other():
    found = findings("description: Use when: asked\nauthor: @us\nversion: 1.10")
    assert [finding.line for finding in found] == [2, 3, 4]


def test_front_matter_after_a_blank_line_is_lost():
    found = lint_text("\n" + text_with("version: 1.10"))
    assert [(finding.rule, finding.line) for finding in found] == [("front-matter", 1), ("yaml-misread", 3)]


@pytest.mark.parametrize(("folder", "rules"), [("a", []), ("b", ["skill-spec"])])
def test_the_name_matches_its_folder(tmp_path, folder, rules):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "SKILL.md").write_text(text_with("version: 1"))
    assert [finding.rule for finding in lint_skill(read_skill(tmp_path / folder))] == rules


@pytest.mark.parametrize(
    "entry",
    [
        "description: Log in with password='hunter22' #now",
        "description: Use ghp_" + "hunter22" * 12 + " #now",
        "name: ghp_" + "hunter22" * 5,
        "password: hunter22 x #y",
        "password: &hunter22",
    ],
)
def test_a_finding_has_no_secret(entry):
    (finding,) = findings(entry)
    assert "hunter22" not in str(finding.as_json())


PIECES = [
    "name",
    "description",
    "metadata",
    ": ",
    ":",
    "\n",
    "  ",
    "- ",
    "? ",
    " #",
    "&a",
    "*a",
    "!",
    "!!int",
    "<<",
]


@given(st.lists(st.sampled_from([*PIECES, "1.10", "no", "0x_", "2025-13-45", *"[]{},'\"\\|>\t\x85\0a="])))
def test_any_front_matter_gives_findings_inside_it(pieces):
    text = f"---\n{''.join(pieces)}\n---\nx"
    assert all(1 <= (f.line or 1) <= len(text.splitlines()) and f.as_json("zh") for f in lint_text(text))
