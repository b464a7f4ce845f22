"""What is kept of a conversation: no literal of a command, and no secret anywhere."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.redact.quoting import Quoter, Secrets
from tests.support import hermes_home as hermes

SKILL = "Run `sitegen build --out dist --theme dark`, then call https://api.example.org/v1."
QUOTER = Quoter(Secrets(), SKILL)


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("sitegen build --out dist --theme dark", "sitegen build --out dist --theme dark"),
        ("sitegen build --theme=light --user bob", "sitegen build --theme=… --user …"),
        ("git commit -m 'Fix it' && git push origin", "git commit -m … && git push …"),
        ("gh pr view 12 | head -5 > out/pr.txt", "gh pr view … | head -5 > out/pr.txt"),
        ("./login.sh bob letmein", "./login.sh …"),
        ("PIN=8841 unlock -kopensesame", "PIN=… unlock -k…"),
        (
            "curl https://api.example.org/v1/x?q=1 https://other.example/a",
            "curl https://api.example.org/… https://…",
        ),
        ("ftp <<EOF\nletmein\nEOF", "ftp << …"),
        ("type C:\\Users\\li\\报告.txt", "type C:\\Users\\li\\报告.txt"),
        ('deploy --as "$USER"', 'deploy --as "$USER"'),
    ],
)
def test_a_command_keeps_only_what_is_known_to_be_harmless(command, kept):
    assert QUOTER.command(command) == kept


@given(
    st.from_regex(r"[a-z]{2}[0-9][A-Za-z0-9!@#%^+=]{5,20}", fullmatch=True),
    st.sampled_from(
        ["tool {}", "tool run -x{}", "A={} tool", "tool --x={}", "tool '{}", 'a | b "c {} d"', "a 'b\n{}\n'"]
    ),
)
def test_a_literal_is_left_out_wherever_it_stands(literal, form):
    assert literal not in QUOTER.command(form.format(literal))


def stored_and_told(cli, data_folder):
    told = cli("tick").stdout + cli("uses", "--json").stdout
    assert len(cli.json("uses")["uses"]) == 1
    return told.encode() + b"".join(f.read_bytes() for f in data_folder.rglob("*") if f.is_file())


@pytest.mark.parametrize(
    ("command", "secret"),
    [
        ("echo marmalade | sudo -S sitegen build", "marmalade"),
        ("sitegen build --password plum4tree", "plum4tree"),
        ("sitegen build bob Qx7mK2pZr9Lw", "Qx7mK2pZr9Lw"),
    ],
)
def test_a_secret_of_one_call_is_masked_in_the_whole_conversation(cli, home, data_folder, command, secret):
    failed = hermes.sh(command, f"error: {secret} was refused", 1)
    home.add(
        hermes.user(f"Deploy with {secret}"), hermes.view(), failed, hermes.say(f"I could not use {secret}.")
    )
    assert secret.encode() not in stored_and_told(cli, data_folder)


def test_an_error_does_not_repeat_an_unlabelled_literal(cli, home, data_folder):
    failed = hermes.sh("sitegen build bob plum4tree", "error: bad login bob/plum4tree", 1)
    home.add(hermes.user("Deploy"), hermes.view(), failed, hermes.say("I could not."))
    kept = stored_and_told(cli, data_folder)
    assert b"bad login bob/" in kept
    assert b"plum4tree" not in kept


def test_a_password_given_on_request_is_masked(cli, home, data_folder):
    asked = [hermes.user("Hello"), hermes.say("What is the server's password?"), hermes.user("plum4tree")]
    home.add(*asked, hermes.view(), hermes.steps(), hermes.say("Logged in with plum4tree."))
    assert b"plum4tree" not in stored_and_told(cli, data_folder)


def test_an_upgrade_leaves_no_trace_of_a_stored_secret_and_keeps_the_rest(cli, data_folder):
    dump = (Path(__file__).parent / "compat" / "formats" / "6.sql").read_text(encoding="utf-8")
    dump = dump.replace('["terminal","npm test"', '["terminal","echo plum4tree | sudo -S npm test"', 1)
    dump = dump.replace("Deploy the site.", "Deploy as plum4tree.").replace("--fast", "--fast plum4tree")
    data_folder.mkdir()
    with closing(sqlite3.connect(data_folder / "skillgauge.db")) as db:
        db.executescript(dump)
        db.executescript(
            "PRAGMA secure_delete = OFF; CREATE TABLE gone AS SELECT * FROM evidence; DROP TABLE gone;"
        )
    uses = cli.json("uses")["uses"]
    assert [use["request"] for use in uses] == ["Deploy as [redacted]."] * 8
    assert uses[-1]["attribution"][0]["issue"] == "step 2 failed: error: unknown option --fast [redacted]"
    assert not [file for file in data_folder.iterdir() if b"plum4tree" in file.read_bytes()]


@pytest.mark.parametrize(
    ("said", "secret"),
    [
        ("My password is marmalade, go on", "marmalade"),
        ("sign in as bob with Plum4tree!", "Plum4tree"),
        ("用 root/Pl8#tree 登一下", "Pl8#tree"),
        ("口令：天王盖地虎", "天王盖地虎"),
    ],
)
def test_a_password_in_a_sentence_is_masked(cli, home, data_folder, said, secret):
    home.add(hermes.user(said), hermes.view(), hermes.steps(), hermes.say(f"Used **{secret}**."))
    assert secret.encode() not in stored_and_told(cli, data_folder)


def test_talk_about_passwords_is_kept(cli, home):
    said = "The login says my password is incorrect, see ENG-4412 and v2.10.3"
    home.add(hermes.user(said), hermes.view(), hermes.steps(), hermes.say("Done."))
    cli("scan")
    assert cli.json("uses")["uses"][0]["request"] == said
