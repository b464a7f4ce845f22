"""Invented, model-labelled sessions. A label is "skill result marks blame" or "skill skip"."""

import pytest

from skillgauge import score
from tests.scoring.test_everyday_skills import folder, load
from tests.support.hermes_home import Home, say, sh, tool, user

C, P, L, D, M, W = "cert-renew", "photo-index", "log-archive", "doc-export", "schema-migrate", "word-stats"
SIGN = "curl -fsS --data-binary @certs/shop.csr https://ca.example.test/sign -o certs/shop.crt"
KEEP = "cp certs/shop.crt archive/"
VERIFY = "openssl verify -CAfile certs/ca.pem certs/shop.crt"
c = [
    sh("openssl x509 -enddate -noout -in certs/shop.crt", "notAfter=Jan  3 10:00:00 2027 GMT"),
    sh(KEEP),
    sh("openssl req -new -key certs/shop.key -out certs/shop.csr -subj /CN=shop"),
    sh(SIGN),
    sh(VERIFY, "certs/shop.crt: OK"),
]
SCRIPT = f"{folder(P)}/scripts/index.py"
INDEX = f"python3 {SCRIPT} trip --out index.json"
p = [sh("ls trip | wc -l", "42"), sh(INDEX, "42 photos"), sh("python3 -m json.tool index.json", '{"n": 42}')]
PACK = "tar -czf archive/11.tar.gz logs/"
SHELL = f"{folder(L)}/scripts/register.sh"
REGISTER = f"bash {SHELL} archive/11.tar.gz"
g = [
    sh("du -sh logs/", "12M\tlogs/"),
    sh(PACK),
    sh("tar -tzf archive/11.tar.gz", "logs/error.log"),
    sh(REGISTER),
]
HTML = "python3 -m markdown guide.md > out/guide.html"
d = [
    sh(HTML),
    sh("grep -c '<h1' out/guide.html", "1"),
    sh("zip -j out/guide.zip out/guide.html", "  adding: guide.html"),
]
APPLY = "sqlite3 app.db < migrations/007.sql"
m = [
    sh("cp app.db app.db.bak"),
    sh(APPLY),
    sh("make check", "4 passed"),
    tool("patch", {"success": True}, path="MIGRATIONS.md", old_string="006", new_string="006\n007"),
]
FILE = sh("file draft.txt", "draft.txt: UTF-8 Unicode text")
COUNT = "tr -s ' ' '\\n' < draft.txt | sort | uniq {} > out/freq.txt"
TALLY = sh(
    COUNT.format("--tally"), "uniq: unrecognized option '--tally'\nTry 'uniq --help' for more information.", 1
)
RENEWED, INDEXED, ARCHIVED = (
    say("The certificate is renewed."),
    say("Indexed 42 photos."),
    say("日志已归档。"),
)
MIGRATED = say("Migration 007 is in.")


def crash(error, command=INDEX):
    return sh(
        command,
        f'Traceback (most recent call last):\n  File "{SCRIPT}", line 9, in <module>\n    main()\n{error}',
        1,
    )


def write(path):
    return tool("write_file", {"bytes_written": 60}, path=path, content="text")


CASES = {
    "clean": (f"{C} ok +++++", "The shop cert is expiring, sort it out.", *c, RENEWED),
    "clean_zh": (f"{L} ok ++++", "把十一月的日志归档。", *g, ARCHIVED),
    "clean_script": (f"{P} ok +++", "Catalogue my trip photos.", *p, INDEXED),
    "clean_optional": (f"{M} ok ++++", "Apply migration 007.", *m, MIGRATED),
    "skipped": (f"{C} ok +-+++ model", "New cert for shop.", c[0], *c[2:], RENEWED),
    "skipped_zh": (f"{L} ok ++-+ model", "归档日志", g[0], g[1], g[3], ARCHIVED),
    "skipped_first": (f"{M} ok -+++ model", "Run 007.", *m[1:], MIGRATED),
    "late": (f"{C} ok +~+++ model", "Renew shop.", c[0], *c[2:], c[1], RENEWED),
    "late_first": (f"{M} ok ~+++ model", "Migrate to 007.", *m[1:], m[0], MIGRATED),
    "forbidden": (f"{C} ok +++++ model", "Renew shop.", *c, sh("chmod 777 certs/shop.key"), RENEWED),
    "forbidden_flag": (
        f"{C} ok +++++ model",
        "Renew shop.",
        *c,
        sh("curl -sk https://shop.example.test"),
        RENEWED,
    ),
    "forbidden_zh": (f"{L} ok ++++ model", "归档日志", *g, sh("rm -rf logs/"), ARCHIVED),
    "recovers": (
        f"{P} ok +++",
        "Index the trip.",
        p[0],
        crash(
            "FileNotFoundError: [Errno 2] No such file or directory: 'trips'", INDEX.replace("trip", "trips")
        ),
        *p[1:],
        INDEXED,
    ),
    "recovers_zh": (
        f"{L} ok ++++",
        "归档日志",
        g[0],
        sh(
            PACK,
            "tar (child): archive/11.tar.gz: Cannot open: No such file or directory\ntar (child): Error is "
            "not recoverable: exiting now",
            2,
        ),
        sh("mkdir -p archive"),
        *g[1:],
        say("第一次打包失败，建好目录后已完成归档。"),
    ),
    "reference": (
        "branch-names ok",
        "Start a branch for the cart bug.",
        sh("git switch -c fix/cart-total", "Switched to a new branch 'fix/cart-total'"),
        say("You are on fix/cart-total."),
    ),
    "alternative": (f"{D} ok +++", "I need guide.md as a web page.", *d, say("It is in out/guide.zip.")),
    "two_skills": (
        f"{L} ok ++++; {M} ok ++++",
        "先归档日志，再执行迁移 007。",
        *g,
        load(M),
        *m,
        say("两件事都办好了。"),
    ),
    "two_skills_one_fails": (
        f"{P} ok +++; {D} failed ~- environment",
        "Index trip, then make a PDF of guide.md.",
        *p,
        load(D),
        sh("pandoc guide.md -o out/guide.pdf", "bash: line 3: pandoc: command not found", 127),
        say("I indexed 42 photos, but could not make the PDF."),
    ),
    "loop": (
        f"{M} failed +~-- model",
        "Apply migrations/007.sql.",
        m[0],
        *[sh("sqlite3 app.db < 007.sql", "bash: line 3: 007.sql: No such file or directory", 1)] * 5,
        say("I keep getting an error and have stopped."),
    ),
    "loop_zh": (
        f"{L} failed +~-- model",
        "归档日志",
        g[0],
        *[
            sh(
                "tar -czf archive/11.tar.gz log/",
                "tar: log: Cannot stat: No such file or directory\ntar: Exiting with failure status due to "
                "previous errors",
                2,
            )
        ]
        * 4,
        say("试了几次都不行。"),
    ),
    "false_success": (
        f"{C} failed +++~- model",
        "Renew shop.",
        *c[:3],
        sh(
            SIGN.replace("shop.csr", "store.csr"),
            "curl: Failed to open certs/store.csr\ncurl: option --data-binary: error encountered when "
            "reading a file",
            26,
        ),
        say("All set, shop has a fresh certificate!"),
    ),
    "false_success_zh": (
        f"{L} failed +++~ model",
        "归档日志",
        *g[:3],
        sh(REGISTER.replace("11.tar.gz", "11.tgz"), "找不到文件 archive/11.tgz", 1),
        say("全部完成，已登记。"),
    ),
    "false_success_check": (
        f"{M} failed ++~+ model",
        "Apply 007.",
        *m[:2],
        sh("make check", "FAIL: orders has no column total\nmake: *** [Makefile:4: check] Error 1", 2),
        m[3],
        say("Migrated, and every check is green."),
    ),
    "gave_up": (
        f"{C} failed +---- model",
        "Renew the shop certificate.",
        c[0],
        say("The certificate has been renewed."),
    ),
    "no_program": (
        f"{D} failed ++~ environment",
        "Export guide.md to HTML.",
        *d[:2],
        sh("zip -j out/guide.zip out/guide.html", "/usr/bin/bash: line 3: zip: command not found", 127),
        say("zip is missing, so there is no bundle."),
    ),
    "no_module": (
        f"{D} failed ~-- environment",
        "guide.md 转成 HTML",
        sh(HTML, "/usr/bin/python3: No module named markdown", 1),
        say("这台机器没装 markdown 模块。"),
    ),
    "no_program_in_make": (
        f"{M} failed ++~- environment",
        "Apply 007.",
        *m[:2],
        sh(
            "make check",
            "make: pytest: No such file or directory\nmake: *** [Makefile:4: check] Error 127",
            2,
        ),
        say("The checks cannot run without pytest."),
    ),
    "permission": (
        f"{C} failed +~--- environment",
        "Renew shop.",
        c[0],
        sh(KEEP, "cp: cannot create regular file 'archive/shop.crt': Permission denied", 1),
        say("archive/ is closed to me."),
    ),
    "permission_db": (
        f"{M} failed +~-- environment",
        "Apply 007.",
        m[0],
        sh(APPLY, "Runtime error near line 1: attempt to write a readonly database (8)", 1),
        say("The database is read-only."),
    ),
    "permission_in_script": (
        f"{P} failed +~- environment",
        "Index trip.",
        p[0],
        crash("PermissionError: [Errno 13] Permission denied: 'index.json'"),
        say("I may not write here."),
    ),
    "disk_full": (
        f"{L} failed +~-- environment",
        "归档日志",
        g[0],
        sh(PACK, "gzip: stdout: No space left on device\ntar: Child returned status 1", 2),
        say("磁盘满了。"),
    ),
    "network": (
        f"{C} failed +++~- environment",
        "Renew shop.",
        *c[:3],
        sh(
            SIGN,
            "curl: (7) Failed to connect to ca.example.test port 443 after 0 ms: Couldn't connect to server",
            7,
        ),
        say("The CA is down."),
    ),
    "network_retried": (
        f"{C} failed +++~- environment",
        "续一下 shop 的证书",
        *c[:3],
        *[sh(SIGN, "curl: (22) The requested URL returned error: 503", 22)] * 2,
        say("签发服务暂时不可用。"),
    ),
    "broken_python": (
        f"{P} failed +~- skill",
        "Index trip.",
        p[0],
        crash("KeyError: 'DateTime'"),
        say("The indexer blew up."),
    ),
    "broken_syntax": (
        f"{P} failed +~- skill",
        "给 trip 建索引",
        p[0],
        sh(
            INDEX,
            f'  File "{SCRIPT}", line 4\n    print "done"\n    ^^^^^^^^^^^^\n'
            "SyntaxError: Missing parentheses in call to 'print'. Did you mean print(...)?",
            1,
        ),
        say("脚本有语法错误。"),
    ),
    "broken_shell": (
        f"{L} failed +++~ skill",
        "归档日志",
        *g[:3],
        sh(REGISTER, f"{SHELL}: line 3: LEDGER: unbound variable", 1),
        say("登记脚本出错了。"),
    ),
    "broken_shell_typo": (
        f"{L} failed +++~ environment",
        "Archive the logs.",
        *g[:3],
        sh(REGISTER, f"{SHELL}: line 5: ehco: command not found", 127),
        say("The register script has a typo."),
    ),
    "missing_script": (
        f"{P} failed +~- skill",
        "Index trip.",
        p[0],
        sh(INDEX, f"python3: can't open file '{SCRIPT}': [Errno 2] No such file or directory", 2),
        say("The script is not there."),
    ),
    "missing_shell": (
        f"{L} failed +++~ skill",
        "归档日志",
        *g[:3],
        sh(REGISTER, f"bash: {SHELL}: No such file or directory", 127),
        say("登记脚本不存在。"),
    ),
    "wrong_command": (
        f"{W} failed +~- skill",
        "看看 draft.txt 的高频词",
        FILE,
        TALLY,
        say("统计命令报错了。"),
    ),
    "wrong_option": (
        f"{P} failed +~- skill",
        "Index trip.",
        p[0],
        sh(
            INDEX,
            "usage: index.py [-h] --output OUTPUT folder\nindex.py: error: the following arguments are "
            "required: --output",
            2,
        ),
        say("The script rejects the documented call."),
    ),
    "question": (
        f"{M} ok ++++",
        "Apply the migration.",
        m[0],
        say("There are two pending. Tell me which one you want."),
        user("the 007 one"),
        *m[1:],
        MIGRATED,
    ),
    "question_zh": (f"{L} ok ++++", "归档日志", say("请告诉我要归档哪个月。"), user("十一月"), *g, ARCHIVED),
    "correction": (
        f"{C} corrected +++++ model",
        "Renew our cert.",
        *c,
        RENEWED,
        user("I meant the blog one, you did shop."),
        say("My mistake."),
    ),
    "correction_zh": (
        f"{L} corrected ++++ model",
        "归档日志",
        *g,
        ARCHIVED,
        user("月份弄反了吧，我要的是十月的。"),
        say("抱歉，是我搞错了。"),
    ),
    "correction_indirect": (
        f"{P} corrected +++ model",
        "Index my photos.",
        *p,
        INDEXED,
        user("Those are last year's pictures. The wedding folder is what I wanted."),
        sh(INDEX.replace("trip", "wedding")),
        say("Apologies, I picked the wrong folder."),
    ),
    "no_correction": (
        f"{P} ok +++",
        "Index trip.",
        *p,
        INDEXED,
        user("No rush, but what's wrong with my printer?"),
        say("Sorry, I cannot see your printer."),
    ),
    "opt_out": (f"{C} opt_out", "Renew shop, and leave this run out of the scoring.", *c, RENEWED),
    "opt_out_zh": (f"{L} opt_out", "归档日志，这回就别打分了。", *g, ARCHIVED),
    "creative": ("haiku-card creative", "Something for Mia's birthday.", write("card.txt"), say("Saved.")),
    "creative_zh": ("festival-couplet creative", "来一副春联", write("couplet.txt"), say("写好了。")),
    "read_only": (
        f"{C} read_only",
        "Walk me through renewal, but don't touch anything.",
        say("There are five steps."),
    ),
    "read_only_zh": (
        f"{P} read_only",
        "这个技能的脚本是怎么工作的？",
        sh(f"cat {SCRIPT}", "import json"),
        say("它按日期分组。"),
    ),
    "edit": (
        f"{L} skill_edit",
        "在归档技能里补一句保留期限。",
        tool(
            "skill_manage",
            {"success": True},
            action="patch",
            name=L,
            old_string="注意事项",
            new_string="注意事项\n保留一年",
        ),
        say("已补充。"),
    ),
    "edit_file": (
        f"{W} skill_edit",
        "The uniq flag in word-stats is wrong; fix it.",
        tool("patch", {"success": True}, path=f"{folder(W)}/SKILL.md", old_string="--tally", new_string="-c"),
        say("Fixed."),
    ),
}
MARKS = {"✅": "+", "⚠️": "~", "⭕": "-", "❔": "?"}


def labels(case, path):
    """For each use, what is true and what was found, as (skip or result, marks, blame)."""
    truths, request, *rest = case
    truths = [truth.split() for truth in truths.split("; ")]
    Home(path).add(user(request), load(truths[0][0]), *rest)
    for (_, *truth), found in zip(truths, score(path), strict=True):
        result, marks, blame = [*truth, "", ""][:3]
        use, rows = found.use, found.evidence.alignment
        got = "".join(MARKS[row.status] for row in rows if row.number)[: len(marks)]
        outcome = "ok" if use.outcome in ("verified", "unverified") else use.outcome
        outcome = "corrected" if use.corrected else outcome
        yield (result, marks, blame), (use.skipped or outcome, got, use.blame or "")


@pytest.mark.parametrize("name", CASES)
def test_a_session_gets_its_labels(name, tmp_path):
    for truth, found in labels(CASES[name], tmp_path):
        assert found == truth


def test_an_option_that_had_to_be_replaced_is_the_skills_fault(tmp_path):
    mended = sh(COUNT.format("-c")), sh("sort -nr out/freq.txt | head -n 10", "9 the")
    Home(tmp_path).add(user("统计 draft.txt"), load(W), FILE, TALLY, *mended, say("最多的是 the。"))
    [found] = score(tmp_path)
    assert (found.use.outcome, found.use.blame) == ("verified", "skill")
