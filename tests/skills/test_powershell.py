"""PowerShell and cmd lines come out as the commands of the same line in bash."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgauge.redact import redact
from skillgauge.shell.commands import MAX_COMMANDS, parse, parse_template
from skillgauge.shell.dialect import is_windows
from skillgauge.shell.programs import SCAFFOLDING, is_incidental, only_looks

QUICK = settings(max_examples=200, derandomize=True, deadline=None, database=None)


def meaning(commands):
    return [
        (c.joint, c.program, c.words, c.flags, c.writes) for c in commands if c.program not in SCAFFOLDING
    ]


@pytest.mark.parametrize(
    ("windows", "bash"),
    [
        (r"Set-Location C:\p; npm.cmd test 2>&1 | Select-Object -Last 20", "npm test | tail -n 20"),
        ('$env:CI="1"; & npm.cmd run build | Out-String', "npm run build"),
        (r'& "C:\x y\tool.EXE" a', "tool a"),
        (r"& py -3 -X utf8 .\scripts\go.py --prod", "python3 scripts/go.py --prod"),
        ("npx.cmd tsc --noEmit; git.exe switch -c x", "tsc --noEmit; git checkout -b x"),
        (r".\.venv\Scripts\Activate.ps1; pytest -q", "source .venv/bin/activate; pytest -q"),
        ("[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); make", "make"),
        ("chcp 65001 >nul & make 2>$null", "make"),
        (r"get-content -Raw -Encoding UTF8 -LiteralPath 'C:\张 三\a.md'", "cat 'C:/张 三/a.md'"),
        (r"$p = 'd\a.md'; gc $p -TotalCount 9", "head -n 9 d/a.md"),
        (r"$s = Join-Path $env:TEMP 'a\r.py'; python $s", "python $TEMP/a/r.py"),
        ("Select-String -Path a.md -Pattern 'x|y' -Context 2,2", "grep 'x|y' a.md"),
        ("rm -Recurse -Force a, b -ErrorAction Stop", "rm -rf a b"),
        ("Remove-Item a -r -fo; rm -rf b", "rm -rf a; rm -rf b"),
        ("Copy-Item -Destination b -Path a", "cp a b"),
        ("New-Item -ItemType Directory -Force -Path out | Out-Null", "mkdir -p out"),
        ("Compress-Archive -Path a -DestinationPath a.zip", "zip a.zip a"),
        ("Invoke-WebRequest -Uri http://x.test -OutFile a", "curl http://x.test -o a"),
        ("Start-Process npm -ArgumentList 'run','dev' -Wait", "npm run dev"),
        ("python a.py | ConvertTo-Json | Out-File -Encoding utf8 b", "python a.py > b"),
        ("[IO.File]::WriteAllText('b', $text)", "tee > b"),
        ("@'\nrm x; <<\n'@ | Set-Content b", "true | tee > b"),
        ("a; if ($LASTEXITCODE -ne 0) { Write-Host no; exit 1 }; b", "a && b"),
        ("a; if ($?) { b } else { throw 'no' }", "a && b"),
        ("a; if (-not $?) { b }", "a || b"),
        ("a; exit $LASTEXITCODE", "a"),
        ('a; "exit=$LASTEXITCODE"', "a; echo"),
        ("git diff | select -First 9", "git diff | head -n 9"),
        ("try { a } catch { Write-Error $_ }", "a"),
        ("if (Test-Path a) { b }", "test a; b"),
        ("function Do-It { a }; Do-It", "a"),
        ("a `\n  --b 1 # c", "a --b 1"),
        (r'cmd /c "cd /d C:\p && make & del /q a.txt"', "cd p && make; rm -f a.txt"),
        ("a && cmd.exe /d /c npm run build > log", "a && npm run build > log"),
        ("if exist dist rd /s /q dist", "rm -rf dist"),
        ("powershell -NoProfile -Command \"\\$env:A='1'; make\"", "make"),
        (r"powershell -ExecutionPolicy Bypass -File .\a.ps1 -Env x", "./a.ps1 -env x"),
        ("wsl -d Ubuntu -- make test", "make test"),
        ("rtk git switch x && rtk read a && rtk err make", "git checkout x && cat a && make"),
    ],
)
def test_a_line_means_what_its_bash_form_does(windows, bash):
    assert meaning(parse(windows)) == meaning(parse(bash)) != []


@pytest.mark.parametrize(
    "line",
    [
        "git commit -m 'a; Get-Content b' # ; Remove-Item c",
        "cat > a.ps1 <<EOF\n$a = 1\nGet-Content b\nEOF",
        "add-apt-repository x && update-alternatives --all",
        "a |& b; c & d && e",
        "if (a); then { b; }; fi",
        "echo ${Some-Default} > null.txt",
        "gc -m 'a.b'",
        "for f in *; do\n  Get-Thing $f\ndone",
    ],
)
def test_bash_is_not_taken_for_powershell(line):
    assert not is_windows(line)


@pytest.mark.parametrize(
    ("line", "looks"),
    [
        ("$env:A = '1'", True),
        ("gci -Recurse | ? { $_.Length -gt 1kb } | % { '{0}' -f $_ } | sort Name | ft", True),
        ("Get-Service x | Select-Object Name, @{N='a'; E={ b }}", True),
        ("Get-ChildItem | ForEach-Object { Remove-Item $_ }", False),
        ("(Get-Content a) -replace 'b','c' | Set-Content a", False),
        ("$out = npm ci", False),
        ("Restart-Service x", False),
    ],
)
def test_what_only_looks(line, looks):
    assert (commands := parse(line))
    assert all(map(only_looks, commands)) == looks


def test_a_web_request_is_incidental_unless_it_sends():
    assert is_incidental(*parse("Invoke-RestMethod http://x.test -Method Get -TimeoutSec 5"))
    assert not is_incidental(*parse("irm http://x.test -Body $a"))


def test_a_block_in_a_skill_is_no_placeholder():
    assert [c.words for c in parse_template("a {name}; if ($?) { b c }")] == [("⁇",), ("c",)]


def test_a_secret_stays_with_its_name():
    [command] = parse("$password = 'hunter2hunter2'; login $password")
    assert "hunter2" not in repr(command)


def test_huge_lines_are_cut():
    assert len(parse("Get-Date;" * 10**5)) == MAX_COMMANDS
    for piece in ("(", "if ($a) {", "cmd /c ", "$a = ", '$a="$a$a";', "if exist a ", "rtk "):
        assert len(parse(f"$a='x'; {piece * 5000}b")) <= 1


@QUICK
@given(st.lists(st.text("ab 张'\"$`;|&#(){},<>@", min_size=1), max_size=4))
def test_quoted_arguments_come_through_whole(words):
    line = " ".join("'" + word.replace("'", "''") + "'" for word in words)
    [command] = parse(f"$env:A = 1; & tool.exe {line} | Out-File out", windows=True)
    assert (command.program, command.words, command.writes) == ("tool", tuple(words), ("out",))


PIECES = shlex.split(
    r"""if else catch exist ( ) { } @{ $( | && ; & . , > 2>&1 '$a =' $a $? '"' "'" ` "@'" a -Path -Command
    Out-File New-Item Start-Process Join-Path cmd /c powershell rtk wsl [IO.File]::ReadAllText ' ' "''" """
)


@QUICK
@given(st.lists(st.sampled_from([*PIECES, "\n"]), max_size=14), st.sampled_from(["", " "]))
def test_any_text_gives_commands_that_quote_it(pieces, gap):
    line = gap.join(pieces)
    commands = parse(line, windows=True)
    assert any(shell in line for shell in ("cmd", "powershell", "rtk", "wsl")) or all(
        command.text in line for command in commands
    )


@pytest.mark.parametrize(
    "line", ["cmd /c mysql -u root -pHunter2!x db", "$env:DB_PASSWORD=Hunter2xy; npm test"]
)
def test_no_command_parts_a_secret_from_its_label(line):
    shown = [redact(command.text) for command in parse(line)]
    assert shown and "Hunter2" not in "".join(shown)


@pytest.mark.parametrize(
    ("line", "last"),
    [("sls deploy", "sls"), (r"""echo "n: $(grep -cE "a|b\.js" log)" && A=1 npm test""", "npm")],
)
def test_bash_that_resembles_it_is_still_bash(line, last):
    assert parse(line)[-1].program == last
