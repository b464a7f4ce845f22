import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.shell.commands import parse
from skillgauge.skills.document import canonical, field, read_yaml
from skillgauge.skills.procedure import read_plan


@pytest.mark.parametrize(
    "body",
    [
        "## Workflow\n1. **Fetch.** More words.\n2. **Send.** More.\n## Rules\n1. Be brief\n2. Be kind\n",
        "## Step 1: Fetch\n1. inner\n2. inner\n3. inner\n```\n## Step 2: fenced\n```\n## Step 2 — Send\n",
        "## 第一步：Fetch\n## 写作风格\n## 第二步：Send\n",
        "### 步骤 1：Fetch\n### 步骤 2：Send\n",
        "**Step 1: Fetch**\n\ntext\n\n**Step 2: Send**\n",
        "## 流程\n1、Fetch\n2、Send\n",
        "## 1. Fetch\n## 2. Send\n## 3. Worked example\n",
        "## Steps\n- Fetch\n- Send\n",
        "1. Fetch\n```sh\nls\n```\n2. Send\n",
    ],
)
def test_ways_of_writing_two_steps(body):
    (procedure,) = read_plan(f"---\nname: x\n---\n# Title\n{body}").procedures
    assert [step.title for step in procedure.steps] == ["Fetch", "Send"]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("## Principles\n1. Write less\n2. Test more\n", "reference"),
        ("1. Never guess\n2. Always ask\n", "reference"),
        ("## 1. Colours\n## 2. Typefaces\n", "reference"),
        ("## 注意事项\n1. 检查权限\n2. 确认路径\n", "reference"),
        ("## 方案一：本地\n1. 构建\n2. 启动\n## 方案二：容器\n1. 拉取\n2. 启动\n", "alternatives"),
    ],
)
def test_kinds(body, kind):
    assert read_plan(f"# Title\n{body}").kind == kind


def test_optional_steps_and_examples_are_not_required():
    body = """## Steps
1. Run the linter and stop if it fails: `ruff check .`
2. If the tree is dirty, run `git stash`.
3. (Optional) `make docs`
4. Publish it, e.g. `twine upload dist/*`
5. Tell the user:
   > Follow it with `tail -f log`
"""
    assert [step.required for step in read_plan(body).procedures[0].steps] == [
        True,
        False,
        False,
        False,
        False,
    ]


def test_prohibitions_are_those_that_always_hold():
    body = """- Never run `git reset --hard`; use `git revert` instead.
- 不要修改 `prod.env`。
- Don't forget to run `make lint`.
- Do not run `git push` before the tests pass.
"""
    assert [(rule.text, rule.line) for rule in read_plan(body).prohibitions] == [
        ("git reset --hard", 1),
        ("prod.env", 2),
    ]


def test_one_text_wherever_it_ran():
    text = "---\nname: x\nversion: 1.10\n---\nRun ${HERMES_SKILL_DIR}/a.py for ${HERMES_SESSION_ID}"
    folder = r"C:\Users\张 三\hermes\skills\x"
    windows = text.replace("${HERMES_SKILL_DIR}", folder).replace(
        "${HERMES_SESSION_ID}", "20260101_000000_ab"
    )
    assert (
        canonical(windows.replace("\n", "\r\n") + "\n", "x", folder=folder, ids=["20260101_000000_ab"])
        == text
    )
    assert canonical(text.replace("${HERMES_SKILL_DIR}", "/srv/h/skills/ops/x"), "x") == text
    assert field(text, "version") == "1.10"


def test_yaml_that_would_explode_is_refused():
    bomb = "a: &a [x, x]\n" + "".join(
        f"{b}: &{b} [*{a}, *{a}, *{a}]\n" for a, b in zip("abcdefg", "bcdefgh", strict=True)
    )
    for source in (bomb, "[" * 5000, "a: &a [*a]"):
        with pytest.raises(ValueError, match="limit"):
            read_yaml(source)


PIECES = [
    "# ",
    "## Step 1",
    "## 第二步",
    "1. ",
    "2. ",
    "- ",
    "`",
    "```",
    "\n",
    "\n\n",
    "never ",
    "git push",
    "---",
    "> ",
    "<x>",
    "**",
    "\r",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=60).map("".join))
def test_any_text_gives_steps_numbered_in_order_on_real_lines(text):
    for procedure in read_plan(text).procedures:
        assert [step.number for step in procedure.steps] == list(range(1, len(procedure.steps) + 1))
        assert all(
            step.title and 1 <= step.line <= text.count("\n") + text.count("\r") + 1
            for step in procedure.steps
        )


@given(
    st.permutations(["-a", "-z", "--quiet", "src"]),
    st.sampled_from(["", "sudo ", "cd x && ", "A=1 ", "timeout 5 "]),
)
def test_flag_order_and_wrappers_do_not_change_a_command(parts, prefix):
    command = parse(f"{prefix}/usr/bin/rsync {' '.join(parts)}")[-1]
    assert (command.program, command.words, command.flags) == ("rsync", ("src",), {"-a", "-z", "--quiet"})


@pytest.mark.parametrize("shell", ["bash -c", "ssh web", "docker exec app sh -c", "cmd /c"])
def test_a_line_handed_to_a_shell_keeps_the_operator_before_it_and_its_redirection(shell):
    commands = parse(f"make test && {shell} 'git pull && git log' > log.txt")
    assert [(command.joint, command.verb, command.writes) for command in commands] == [
        ("", "test", ()),
        ("&&", "pull", ()),
        ("&&", "log", ("log.txt",)),
    ]


@given(st.text(alphabet="ab $(){}<>|&;'\"`\\\n-=#", max_size=60))
def test_any_shell_text_parses_to_commands_taken_from_it(source):
    assert all(len(command.program) <= len(source) + 4 for command in parse(source))
