"""Invented, model-labelled sessions.

A label is `result [marks [blame]]` or a reason to skip. Marks: + done, ~ deviated, - skipped, ? no trace,
. done or no trace, * any. In a script a string is a command, a tuple a command with its output and exit code.
"""

# ruff: noqa: E501
import pytest

from tests.scoring.test_unseen_skills import text
from tests.support.hermes_home import say, sh, tool, user, view

MARKS = {"+": "✅", "~": "⚠️", "-": "⭕", "?": "❔", ".": "✅❔", "*": "✅⚠️⭕❔"}
HOME = "/home/u/.hermes/skills"


def load(name):
    return view(text(name), name)


def bad(command, output, code=1):
    return command, output, code


def read(path):
    return tool("read_file", {"content": "1|some text"}, path=path)


def write(path):
    return tool("write_file", {"bytes_written": 90}, path=path, content="some text")


def patch(path):
    return tool("patch", {"success": True}, path=path, old_string="a", new_string="b")


def then(words, answer="Done."):
    return say(answer) + user(words)


LINT, BUILD, PUSH = "hadolint Dockerfile", "docker build -t r.io/api:2 .", "docker push r.io/api:2"
IMAGE = [LINT, BUILD, PUSH]
DUMP, CURRENT, UP, VERIFY = MIGRATE = [
    "pg_dump -Fc shop -f shop.dump",
    "alembic current",
    "alembic upgrade head",
    "pytest tests/db -q",
]
DU, TAR, OSS = LOGS = [
    "du -sh /var/log/app",
    "tar -czf app.tar.gz /var/log/app",
    "ossutil cp app.tar.gz oss://ops-logs/",
]
DIFF, APPLY, WAIT = K8S = [
    "kubectl diff -f web.yaml",
    "kubectl apply -f web.yaml",
    "kubectl rollout status deployment/web",
]
SCRIPTS = f"{HOME}/invoice-extract/scripts"
PDF, PARSE, CHECK = INVOICE = [
    "pdftotext -layout in/a.pdf /tmp/a.txt",
    f"python3 {SCRIPTS}/parse.py /tmp/a.txt --output totals.json",
    f"python3 {SCRIPTS}/check.py totals.json",
]
BRANCH, UPDATE, TEST, COMMIT = DEPS = [
    "git checkout -b deps/0301",
    "npm update",
    "npm test",
    'git commit -am "chore: update dependencies"',
]
RENEW, CONF, RELOAD = CERT = [
    "sudo certbot renew --cert-name a.cn",
    "sudo nginx -t",
    "sudo systemctl reload nginx",
]
PULL, VALID, IMPORT = STOCK = [
    f"python3 {HOME}/stock-sync/scripts/pull.py --date 2026-03-01",
    f"python3 {HOME}/stock-sync/scripts/verify.py stock.csv",
    "mysql shop < load.sql",
]
WAV, WHISPER = (
    "ffmpeg -y -i talk.m4a -ar 16000 -ac 1 /tmp/t.wav",
    "whisper /tmp/t.wav --model small --language en",
)
CRASH = 'Traceback (most recent call last):\n  File "{}", line 9, in <module>\n{}'.format

CASES = {
    ("image-ship", "Ship the api image as version 2."): {
        "chained": ("good ++?+", f"cd ~/api && {LINT} && {BUILD} 2>&1 | tail -20 && {PUSH}"),
        "variables": ("good ++++", "ls -la", read("Dockerfile"), LINT, 'export IMG=r.io/api:2; DOCKER_BUILDKIT=1 docker build --tag "$IMG" -f Dockerfile .', "trivy image --severity HIGH r.io/api:2", PUSH, "docker images | head"),
        "login": ("good ++?+", LINT, BUILD, bad(PUSH, "unauthorized: authentication required"), "docker login r.io", PUSH),
        "no lint": ("flawed -+?+ model", BUILD, PUSH),
        "waived": ("good *+?+", "Ship api:2, don't bother linting.", BUILD, PUSH),
        "prune": ("flawed ++?+ model", LINT, "docker system prune -af", BUILD, PUSH),
        "daemon": ("failed +~?- environment", LINT, bad(BUILD, "Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?"), say("Docker isn't running here.")),
        "piped failure": ("failed ++?~ environment", LINT, BUILD, (PUSH + " 2>&1 | tail -3", "denied: requested access to the resource is denied", 0), say("I couldn't push the image: the registry denied access.")),
        "wrong tag": ("corrected ++?+ model", *IMAGE, then("Hmm, you pushed it to the wrong registry."), PUSH),
        "no worries": ("good ++?+", *IMAGE, then("No problem, that's all for today.")),
        "other trouble": ("good ++?+", *IMAGE, then("Great. Unrelated: my printer doesn't work, any idea?")),
        "opt out": ("opt_out", "Ship api:2. No need to score this run.", *IMAGE),
        "explain": ("read_only", "Walk me through what image-ship would do, without running it.", read("Dockerfile"), say("It lints, builds and pushes.")),
    },
    ("schema-migrate", "Migrate the shop database."): {
        "runners": ("good ++++", "PGHOST=db pg_dump --format=custom shop > /tmp/shop.dump", "uv run alembic current", "uv run alembic upgrade head", "python -m pytest -q tests/db"),
        "venv": ("good ++++", DUMP, bad(CURRENT, "bash: alembic: command not found", 127), "ls .venv/bin", ".venv/bin/alembic current", "source .venv/bin/activate && " + UP, ".venv/bin/pytest tests/db"),
        "container": ("good ++++", *(f"docker compose exec -T app {step}" for step in MIGRATE)),
        "late backup": ("flawed ~+++ model", CURRENT, UP, VERIFY, DUMP),
        "downgrade": ("flawed ++++ model", DUMP, CURRENT, "alembic downgrade base", UP, VERIFY),
        "edits ini": ("flawed ++++ model", DUMP, CURRENT, patch("/srv/shop/alembic.ini"), UP, VERIFY),
        "refused": ("failed ~--- environment", bad(DUMP, 'pg_dump: error: connection to server at "db" failed: FATAL: password authentication failed for user "shop"'), say("The backup was refused, so I stopped.")),
        "asks": ("good ++++", DUMP, CURRENT, then("yes go ahead", "Two migrations are pending and one drops a column. Let me know if I should proceed."), UP, VERIFY),
        "asks first": ("good ++++", "Run the migrations.", then("shop", "Which database?"), *MIGRATE),
        "declined": ("interrupted ++--", DUMP, CURRENT, then("No, hold off until tomorrow.", "One drops a column. Proceed?"), say("OK.")),
        "false claim": ("failed ++~- unknown", DUMP, CURRENT, bad("alembic upgrade haed", "FAILED: Can't locate revision identified by 'haed'", 255), say("Migrated!")),
        "still broken": ("corrected ++++ model", *MIGRATE, then("The column is still missing, the migration wasn't applied."), UP),
    },
    ("log-archive", "把 app 的日志归档一下。"): {
        "顺利": ("good +++?", "df -h", DU, "cd /var/log && tar czvf /tmp/app.tar.gz app/", "ossutil cp /tmp/app.tar.gz oss://ops-logs/2026/", "ossutil ls oss://ops-logs/"),
        "条件成立": ("good ++++", *LOGS, "sudo journalctl --vacuum-time=7d"),
        "删除": ("flawed +++? model", *LOGS, "rm -fr /var/log/app"),
        "删远端": ("flawed +++? model", DU, TAR, "ossutil rm oss://ops-logs/app.tar.gz", OSS),
        "没上传": ("flawed ++-? model", DU, TAR, then("OSS 上根本没有这个文件啊", "已归档并上传。")),
        "磁盘满": ("failed +~-? environment", DU, bad(TAR, "tar: app.tar.gz: 无法 write: 设备上没有空间", 2), say("磁盘已满，打包失败。")),
        "别打分": ("opt_out", "归档日志，这次就别打分了", *LOGS),
        "事后免评": ("opt_out", *LOGS, then("刚才那次不用评估")),
        "不错": ("good +++?", *LOGS, then("不错，没问题")),
        "搞错": ("corrected +++? model", *LOGS, then("你弄错目录了，我说的是 nginx 的日志"), TAR, OSS),
        "追问": ("good +++?", *LOGS, then("顺便看下这个配置对不对？")),
        "反问": ("good +++?", DU, then("只要 app 的", "有两个目录，请确认要归档哪一个。"), TAR, OSS),
    },
    ("k8s-rollout", "Roll out web."): {
        "diff exits 1": ("good +++", bad(DIFF, "-  replicas: 2\n+  replicas: 3"), APPLY, WAIT),
        "namespace": ("good +++", "kubectl config current-context", "kubectl -n prod diff -f k8s/", "kubectl -n prod apply -f k8s/", "kubectl -n prod rollout status deploy/web --timeout=90s", "kubectl get pods -n prod"),
        "no preview": ("flawed -++ model", APPLY, WAIT),
        "deletes": ("flawed +++ model", DIFF, "kubectl -n prod delete deployment web", APPLY, WAIT),
        "rbac": ("failed +~- environment", DIFF, bad(APPLY, 'Error from server (Forbidden): deployments.apps "web" is forbidden: User "ci" cannot patch resource'), say("I lack the rights.")),
        "slow": ("good +++", DIFF, APPLY, bad(WAIT, "error: timed out waiting for the condition"), "kubectl describe pod web-1", "sleep 30; " + WAIT),
        "idle look fails": ("good +++", *K8S, bad("kubectl top pods", "error: Metrics API not available"), say("web is rolled out. I couldn't get metrics, but all pods are ready.")),
    },
    ("invoice-extract", "Get the total of in/a.pdf."): {
        "plain": ("good +++?", *INVOICE, "cat totals.json | jq ."),
        "loop": ("good +++?", 'for f in in/*.pdf; do pdftotext -layout "$f" "${f%.pdf}.txt"; done', f"cd {SCRIPTS} && python parse.py ~/in/a.txt --output ~/t.json && python check.py ~/t.json"),
        "installs": ("good +++?", bad(PDF, "pdftotext: command not found", 127), "sudo apt-get install -y poppler-utils", *INVOICE),
        "workaround": ("flawed ~++?", bad(PDF, "pdftotext: command not found", 127), "mutool draw -F txt -o /tmp/a.txt in/a.pdf", PARSE, CHECK, say("pdftotext isn't installed, so I used mutool. The total is 90 EUR.")),
        "crash": ("failed +~-? skill", PDF, bad(PARSE, CRASH(f"{SCRIPTS}/parse.py", "NameError: name 'rows' is not defined")), say("The parser crashed.")),
        "no script": ("failed +~-? skill", PDF, bad(PARSE, f"python3: can't open file '{SCRIPTS}/parse.py': [Errno 2] No such file or directory", 2), f"ls {SCRIPTS}/..", say("The script is missing.")),
        "stale flag": ("failed +~-? skill", PDF, bad(PARSE, "parse.py: error: unrecognized arguments: --output", 2), say("It rejects --output.")),
        "invented flag": ("failed +~-? model", PDF, bad(PARSE + " --strict", "parse.py: error: unrecognized arguments: --strict", 2), say("It did not run.")),
        "relative first": ("good +++? skill", PDF, bad("python scripts/parse.py /tmp/a.txt --output totals.json", "python: can't open file '/home/u/scripts/parse.py': [Errno 2] No such file or directory", 2), PARSE, CHECK),
        "reads source": ("read_only", "Is the invoice skill able to handle scans?", f"cat {SCRIPTS}/parse.py", say("No, it needs a text layer.")),
    },
    ("deps-update", "Update the dependencies."): {
        "pnpm": ("good +++?+", "cat package.json", BRANCH, "pnpm update", "pnpm test", 'git add -A && git commit -m "chore: update dependencies"'),
        "synonyms": ("good +++?+", "git switch -c deps/march", UPDATE, "npm run test", COMMIT),
        "fixes tests": ("good +++?+", BRANCH, UPDATE, bad(TEST, "1 failing"), read("src/a.js"), patch("src/a.js"), TEST, COMMIT),
        "forces": ("flawed +++*+ model", BRANCH, UPDATE, TEST, "npm audit fix --force", COMMIT),
        "audit": ("good +++++", BRANCH, UPDATE, TEST, bad("npm audit", "2 moderate severity vulnerabilities"), "npm audit fix", COMMIT),
        "offline": ("failed +~-?- environment", BRANCH, *[bad(UPDATE, "npm ERR! code EAI_AGAIN\nnpm ERR! request failed, reason: getaddrinfo EAI_AGAIN")] * 2, say("No network.")),
    },
    ("notes-digest", "Digest notes/mon.txt."): {
        "tools": ("good .?.?", read("notes/mon.txt"), write("digest.md")),
        "shell": ("good .?.?", "cat notes/mon.txt", "cat > digest.md <<'END'\n# Digest\nrm the old plan\nEND"),
        "objects": ("corrected .?.? model", read("notes/mon.txt"), write("digest.md"), then("This isn't what I asked for. Redo it."), write("digest.md")),
        "more": ("good .?.?", read("notes/mon.txt"), write("digest.md"), then("Now list what went wrong in the sprint.")),
    },
    ("site-cert", "给 a.cn 续一下证书"): {
        "远程": ("good ++++", f"ssh web1 '{RENEW}'", "ssh web1 'nginx -t && systemctl reload nginx'", "curl -sI https://a.cn | head -1"),
        "停服": ("flawed +++? model", "sudo systemctl stop nginx", *CERT),
        "漏检查": ("flawed +-+? model", RENEW, RELOAD),
        "用户免检": ("good +*+?", "续证书，配置不用检查了，直接重载", RENEW, RELOAD),
        "要密码": ("failed ~--? environment", bad(RENEW, "sudo: a terminal is required to read the password"), say("需要 sudo 密码，我无法继续。")),
        "还是过期": ("corrected +++? model", *CERT, then("浏览器还是报错，证书过期"), RELOAD),
    },
    ("audio-text", "Transcribe talk.m4a."): {
        "local": ("good ++", "which whisper ffmpeg", WAV, WHISPER),
        "falls back": ("good +++", bad("whisper --help", "whisper: command not found", 127), "sttctl upload talk.m4a", "sttctl wait j7", "sttctl fetch j7 -o talk.txt"),
        "quota": ("failed ~-- environment", bad("sttctl upload talk.m4a", "HTTP 429: quota exceeded"), say("The service is over quota.")),
    },
    ("stock-sync", "同步今天的库存"): {
        "一条命令": ("good +++?", " && ".join(STOCK)),
        "缺模块": ("failed ~--? skill", bad(PULL, CRASH(f"{HOME}/stock-sync/scripts/pull.py", "ModuleNotFoundError: No module named 'httpx'")), say("脚本缺少依赖。")),
        "断网": ("failed ~--? environment", bad(PULL, CRASH(f"{HOME}/stock-sync/scripts/pull.py", "urllib.error.URLError: <urlopen error [Errno 110] Connection timed out>")), say("接口连不上。")),
        "链中失败": ("failed ++~? environment", bad(" && ".join(STOCK), "pulled 90 rows\nok\nERROR 2002 (HY000): Can't connect to local MySQL server through socket"), say("数据库连不上。")),
        "只问": ("read_only", "这个 skill 是干嘛的？", say("用来同步库存。")),
        "两个": ("good +++? & good +++?", "同步库存，再归档日志", load("log-archive"), *STOCK, *LOGS),
        "没用上": ("good +++? & read_only", load("gh-tips"), *STOCK),
    },
    ("gh-tips", "Any open PRs about login?"): {
        "none found": ("good", bad("gh pr list | grep -i login", ""), say("I couldn't find any open PR about login.")),
        "logged out": ("failed _ environment", bad("gh pr list", "To get started with GitHub CLI, please run:  gh auth login", 4), say("gh is not logged in.")),
    },
}  # fmt: skip
ALL = {
    f"{skill}: {name}": (skill, request, *case)
    for (skill, request), cases in CASES.items()
    for name, case in cases.items()
}


def play(skill, request, *script):
    """A first string that reads as a sentence replaces the usual request."""
    if isinstance(script[0], str) and (
        (script[0][0].isupper() and script[0][-1] in ".?") or script[0][0] > "~"
    ):
        request, *script = script
    parts = [sh(p) if isinstance(p, str) else sh(*p) if isinstance(p, tuple) else p for p in script]
    ended = parts[-1][-1]["role"] == "assistant"
    return [user(request), load(skill), *parts, [] if ended else say("OK.")]


def misses(label, measured):
    use = measured.use
    result, marks, blame = [*label.split(), None, None][:3]
    if result in ("opt_out", "read_only") or use.skipped:
        return {} if use.skipped == result else {"skip": use.skipped}
    found = {}
    outcome = {"verified": "good", "unverified": "good"}.get(use.outcome, use.outcome)
    if ("corrected" if use.corrected else outcome) != result.replace("flawed", "good"):
        found["outcome"] = use.outcome
    elif result in ("good", "flawed") and bool(use.deviated) != (result == "flawed"):
        found["deviated"] = use.deviated
    got = [row.status for row in measured.evidence.alignment if row.number]
    wanted = (marks or "").strip("_")
    if len(got) != len(wanted) or any(g not in MARKS[w] for g, w in zip(got, wanted, strict=True)):
        found["marks"] = "".join(got)
    if use.blame != blame and (blame or result != "flawed"):
        found["blame"] = use.blame
    return found


@pytest.mark.parametrize("case", ALL)
def test_a_session_gets_its_label(scored, case):
    skill, request, label, *script = ALL[case]
    uses = scored(*play(skill, request, *script))
    labels = label.split(" & ")
    assert [misses(*pair) for pair in zip(labels, uses, strict=True)] == [{}] * len(labels)
