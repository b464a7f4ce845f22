"""`skillgauge trace`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from skillgauge import labels
from skillgauge.redact import excerpt
from skillgauge.redact.quoting import Quoter, secrets_of
from skillgauge.session import Session, Tokens, Turn
from skillgauge.sources import conversations, open_path
from skillgauge.wording import Lang
from skillgauge_cli.context import App, report_options
from skillgauge_cli.output import print_json, say, warn


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@report_options
def trace(path: Path, as_json: bool, lang: Lang | None) -> None:
    """Show each session in a home or file as it is read. Stores nothing."""
    app = App.load(lang)
    sources = open_path(path)
    read = (session for source in sources for session in conversations(source, whole=True))
    sessions = (stored for session in read for stored in _family(session))
    if as_json:
        print_json(sessions=list(sessions))
    else:
        for stored in sessions:
            for session in (stored, *stored["relayed"]):
                _print_session(app, session)
    problems = [problem for source in sources for problem in source.problems]
    for problem in problems:
        warn(problem.said(app.lang))
    if any(problem.serious for problem in problems):
        raise click.exceptions.Exit(2)


def _print_session(app: App, session: dict[str, Any]) -> None:
    total = None if session["tokens"]["input"] is None else sum(session["tokens"].values())
    model = session["model"] or labels.UNKNOWN
    say(f"{session['id']} · {session['agent']} · {model} · {labels.tokens(total)} tokens")
    if session["continues"]:
        say(app.tr("  continues {session}, where its turns are shown", session=session["continues"]))
    for turn in session["turns"]:
        skills = "".join(f" [{name}]" for name in turn["skills"])
        say(f"  > {turn['prompt']}{skills} ({turn['ending']})")
        for call in turn["calls"]:
            say(f"    {call['status']:<7} {call['tool']} {call['target']}")


def _family(session: Session) -> Iterator[dict[str, Any]]:
    quote = Quoter(secrets_of(session))
    for member in session.family():
        if not member.relayed:
            yield from _stored(member, quote)


def _stored(session: Session, quote: Quoter) -> Iterator[dict[str, Any]]:
    relayed = [shown for child in session.children if child.relayed for shown in _stored(child, quote)]
    for position, (part, tokens) in enumerate(session.parts.items()):
        yield {
            "id": part,
            "agent": session.agent,
            "model": session.model and excerpt(session.model),
            "started_at": labels.iso(session.started_at),
            "continues": session.id if position else None,
            "tokens": tokens._asdict() if tokens else dict.fromkeys(Tokens._fields),
            "turns": [] if position else [_turn(turn, quote) for turn in session.turns],
            "relayed": [] if position else relayed,
        }


def _turn(turn: Turn, quote: Quoter) -> dict[str, Any]:
    return {
        "prompt": quote.words(turn.prompt),
        "human": turn.human,
        "ending": "superseded" if turn.superseded else turn.ending,
        "skills": [excerpt(load.name) for load in turn.all_loads() if load.text is not None],
        "calls": [
            {"tool": excerpt(c.tool), "target": quote.target(c, 100), "status": c.status}
            for c in turn.calls()
        ],
        "answer": quote.words(turn.answer),
    }
