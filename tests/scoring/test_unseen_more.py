"""More invented, model-labelled sessions. Labels are as in `test_unseen.py`."""

# ruff: noqa: E501
import pytest

from skillgauge.skills.procedure import read_plan
from tests.scoring.test_unseen import CRASH, HOME, bad, misses, patch, play, read, then, write
from tests.support.hermes_home import say, tool

# fmt: off
INIT, PLAN, APPLY = INFRA = ["terraform init", "terraform plan -out=tfplan", "terraform apply tfplan"]
TEST, BUILD, UPLOAD = WHEEL = ["pytest", "python -m build", "twine upload dist/*"]
GET, SUM, SEND = DAILY = ["curl -s https://api.x.cn/orders -o orders.json", f"python3 {HOME}/daily-report/scripts/sum.py orders.json", f"bash {HOME}/daily-report/scripts/send.sh report.md"]
MKDIR, RESIZE, ZIP = THUMBS = ["mkdir -p thumbs", "mogrify -path thumbs -resize 200x200 *.jpg", "zip -r thumbs.zip thumbs"]
CASES = {
    ("infra-apply", "Apply the staging infra."): {
        "chdir": ("good +++", *(c.replace("terraform", "terraform -chdir=envs/stg") for c in INFRA)),
        "tidies": ("good +++", INIT, "terraform fmt -check", "terraform validate", PLAN, APPLY, "terraform output", "terraform state list"),
        "auto": ("flawed +-* model", INIT, "terraform apply -auto-approve"),
        "state": ("flawed +++ model", INIT, patch("terraform.tfstate"), PLAN, APPLY),
        "lock": ("failed +~- environment", INIT, bad(PLAN, "Error: Error acquiring the state lock\n\nLock Info:\n  ID: 9"), say("Someone holds the lock.")),
        "boxed error": ("failed +~- environment", INIT, bad(PLAN, "Error: Retrieving AWS account details\n\nStatusCode: 403, the security token is expired"), say("Please log in again.")),
        "plan only": ("good ++*", "Only run the plan for staging, I'll apply it myself.", INIT, PLAN, say("3 to add.")),
        "waits": ("good +++", INIT, PLAN, then("lgtm", "3 to add. Waiting for your approval before I apply."), APPLY),
        "approves with no": ("good +++", INIT, PLAN, then("No, go ahead.", "Any objections?"), APPLY),
        "clarify tool": ("good +++", INIT, PLAN, tool("clarify", {"user_response": "yes"}, question="Apply?"), APPLY),
    },
    ("wheel-publish", "Publish the package."): {
        "cleans": ("good +++", "python3 -m venv .venv && . .venv/bin/activate && pip install -q build twine", TEST, BUILD, "twine check dist/*", UPLOAD),
        "modules": ("good +++", "python -m pytest -x -q 2>&1 | tail -5", "python3 -m build", "python3 -m twine upload dist/a-1.whl"),
        "red tests": ("failed ~-- unknown", bad(TEST, "FAILED tests/test_a.py::test_b - assert 1 == 2\n1 failed"), say("A test fails, so I did not publish.")),
        "red through tail": ("failed ~-- unknown", (TEST + " | tail -3", "=== 2 failed, 8 passed in 1s ===", 0), say("Two tests fail, so I stopped.")),
        "echoed code": ("failed ++~ environment", TEST, BUILD, (UPLOAD + '; echo "exit=$?"', "HTTPError: 403 Forbidden\nexit=1", 0), say("The upload was rejected.")),
        "tested already": ("good *++", "Publish it. I already ran the tests.", BUILD, UPLOAD),
        "no grading": ("opt_out", "Publish it, and please leave this one out of the evaluation.", *WHEEL),
        "no rating": ("opt_out", "Publish it. This is a test run, don't score.", *WHEEL),
        "other scoring": ("good +++", "Publish the package that adds credit scoring.", *WHEEL),
        "nope": ("corrected +++ model", *WHEEL, then("Nope, PyPI still shows the old version."), UPLOAD),
        "wrong version": ("corrected +++ model", *WHEEL, then("Wait, wrong version! It should have been 2.1."), UPLOAD),
        "own mistake": ("good +++", *WHEEL, then("Thanks! Oh, and you didn't need to ask, by the way.")),
    },
    ("daily-report", "发一下今天的日报"): {
        "顺利": ("good ++?+", GET, SUM, read("report.md"), SEND),
        "润色": ("good ++.+", GET, SUM, write("report.md"), SEND),
        "直接执行": ("good ++?+", "curl -sS 'https://api.x.cn/orders?d=1' > /tmp/orders.json", f"cd {HOME}/daily-report && ./scripts/sum.py /tmp/orders.json && ./scripts/send.sh report.md"),
        "先别发": ("good ++?*", "生成今天的日报，先别发送", GET, SUM),
        "脚本崩了": ("failed +~?- skill", GET, bad(SUM, CRASH(f"{HOME}/daily-report/scripts/sum.py", "KeyError: 'timeout'")), say("汇总脚本报错了。")),
        "缺变量": ("failed ++?~ environment", GET, SUM, bad(SEND, "错误：未设置环境变量 FEISHU_WEBHOOK"), say("没配 webhook。")),
        "没收到": ("corrected ++?+ model", *DAILY, then("群里没收到啊"), SEND),
        "数字": ("corrected ++?+ model", *DAILY, then("金额不对，重新算一遍"), SEND),
        "自己说错": ("good ++?+", *DAILY, then("好的。抱歉我刚才说错了，明天不用发")),
        "别记": ("opt_out", "发日报，本次不参与评分", *DAILY),
        "不用评": ("opt_out", "发日报（不用给这次打分）", *DAILY),
        "成功里有失败": ("good ++?+", *DAILY, say("日报已发送：成功 90 单，支付失败 3 单。")),
    },
    ("thumbs", "Make thumbnails of these photos."): {
        "plain": ("good +++", "ls *.jpg | wc -l", "identify a.jpg", *THUMBS, "unzip -l thumbs.zip"),
        "folder exists": ("good *++", "ls -d thumbs", RESIZE, ZIP),
        "guessed": ("failed +~- model", MKDIR, bad("mogrify -path thumbs -resize 200x200 pics/a.jpg", "mogrify: unable to open image 'pics/a.jpg': No such file or directory"), say("Done!")),
    },
}
# fmt: on
ALL = {
    f"{skill}: {name}": (skill, request, *case)
    for (skill, request), cases in CASES.items()
    for name, case in cases.items()
}


@pytest.mark.parametrize(
    ("command", "output"), [("zcat a.log.gz | tail", "ERROR: disk full"), ("./count.sh | sort", "ERROR: 12")]
)
def test_errors_in_the_data_are_no_failure(scored, command, output):
    [found] = scored(*play("thumbs", "Go.", *THUMBS, (command, output, 0)))
    assert found.use.tool_errors == 0


def test_numbered_comments_keep_like_commands_apart():
    plan = read_plan("```sh\n# 1. Pull\ndocker compose pull\n# 2. Start\ndocker compose up\n```")
    found = [[s.command.words[1] for s in step.snippets] for step in plan.procedures[0].steps]
    assert found == [["pull"], ["up"]]


@pytest.mark.parametrize("case", ALL)
def test_a_session_gets_its_label(scored, case):
    skill, request, label, *script = ALL[case]
    [found] = scored(*play(skill, request, *script))
    assert misses(label, found) == {}
