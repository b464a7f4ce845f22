import os


def test_help_leads_with_the_commands_that_most_people_need(cli):
    first = cli("--help").stdout.partition("Start here:")[2].partition("\n\n")[0]
    names = [line.split()[0] for line in first.strip().splitlines() if line[4:5] != " " or line[0] != " "]
    assert names == ["scan", "findings", "evaluate", "install"]


def test_the_shell_completes_a_command(cli):
    asked = {"_SKILLGAUGE_COMPLETE": "bash_complete", "COMP_WORDS": "skillgauge hist", "COMP_CWORD": "1"}
    assert cli(env=os.environ | asked).stdout.split() == ["plain,history"]
