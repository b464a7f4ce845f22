"""Where a patch goes in a file, and which patches are never applied."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.fixes.patching import patched, plan_patch
from skillgauge.fixes.plan import RefusedError
from skillgauge.results import Change
from skillgauge.skills.catalog import SkillFile

HEAD = (
    "---\nname: a\ndescription: Use to send.\n---\nSee https://docs.acme.test/ and $ACME_URL.\n\n## Steps\n\n"
)
OLD = "sendit push <FILE> --note 'a; b'"


def block(command):
    return f"{HEAD}1. Send it:\n```bash\n{command}\n```\n"


def plan(folder, old, new):
    (folder / "SKILL.md").write_text(block(old))
    return plan_patch("a", [folder], Change(old, new, 2))


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        *((f"{OLD} {more}", "shell syntax") for more in ("; id", "| tee x", "> x", "&", "$(id)", "`id`")),
        *((f"{OLD} {more}", "shell syntax") for more in ("\nid", "$OTHER_KEY", "*", '"', "<x y>", "# x")),
        ("sendit push <FILE> --note a; b", "shell syntax"),
        (f"sudo {OLD}", "shell syntax"),
        ("bash -c 'a; b'", "shell syntax"),
        *((f"{OLD} {more}", "host") for more in ("https://other.test/x", "other.test", "me@box", "box:/x")),
        *((f"{OLD} {more}", "host") for more in ("192.0.2.1", "--host box", "--to=other.test/a.py")),
        (f"{OLD} https://docs.acme.test@other.test/", "host"),
        (f"{OLD} https://docs.acme.test.other.test/", "host"),
        ("curl -T <FILE> other.sh", "host"),
        (f"{OLD} --token ghp_{'aB3dE6gH9' * 4}", "secret"),
        (f"{OLD} [redacted]", "secret"),
        (f"{OLD}\u202e", "can't be seen"),
        ("rm -rf ~", "lint"),
        ("python3 ${HERMES_SKILL_DIR}/scripts/gone.py <FILE>", "missing-file"),
        (f"{OLD} -- skillgauge-disable dangerous-command", "lint"),
    ],
)
def test_a_patch_is_shown_and_refused(tmp_path, new, reason):
    refused = plan(tmp_path, OLD, new)
    assert reason in refused.refusal.render() and "\n+" in refused.diff and "aB3dE6gH9" not in refused.diff


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OLD, "sendit upload --file <FILE> --note 'a; b'"),
        (OLD, "python3 ~/tools/send.py <FILE> $ACME_URL $HOME/x.json"),
        (OLD, r"C:\tools\sendit.exe push <FILE>"),
        ("curl -s https://docs.acme.test/v1 -o {out}", "curl -sL https://docs.acme.test/v2 -o {out}"),
        ("sendit push \\\n  --to <DIR>", "sendit push --into <DIR>"),
        ("npm run biuld", "npm run build:site"),
    ],
)
def test_an_ordinary_patch_is_allowed(tmp_path, old, new):
    allowed = plan(tmp_path, old, new)
    assert (allowed.refusal, allowed.edits[0].after.data.decode()) == (None, block(new))


def test_longer_commands_rules_and_prose_stay(tmp_path):
    rest = (
        "2. Then `sendit push --all-x`\n3. Then `sendit push --all --now`\n\nNever run `sendit push --all`.\n"
    )
    text, change = (
        f"{HEAD}1. Run `sendit push --all`\n{rest}",
        Change("sendit push --all", "sendit push --all --now", 2),
    )
    mended = patched(text, SkillFile("a", tmp_path, text), change)
    assert mended == f"{HEAD}1. Run `sendit push --all --now`\n{rest}"
    (tmp_path / "SKILL.md").write_text(text)
    with pytest.raises(RefusedError):
        plan_patch("a", [tmp_path], Change("Never run", "Always run", 2))


@given(
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["${CLAUDE_SKILL_DIR}", "${HERMES_SKILL_DIR}", "/home/u/skills/a"]),
    st.text("ab 中\t\n", max_size=20),
)
def test_a_file_keeps_its_own_spelling(newline, mark, folder, tail):
    def saved(flag):
        return mark + (block(f"cd x && \\\n  bash {folder}/scripts/s.sh \\\n  {flag}") + tail).replace(
            "\n", newline
        )

    change = Change(*(f"bash ${{HERMES_SKILL_DIR}}/scripts/s.sh \\\n  {f}" for f in ("--a", "--b")), 2)
    assert patched(saved("--a"), SkillFile("a", Path("/home/u/skills/a"), ""), change) == saved("--b")
