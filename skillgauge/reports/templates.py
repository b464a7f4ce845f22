"""The one template environment of the reports, the dashboard and the viewer. It escapes every value."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from skillgauge import labels
from skillgauge.redact import redact
from skillgauge.reports import diagram, units
from skillgauge.trends.alert import alert_command, alert_detail
from skillgauge.wording import Lang, Note, tr

_HERE = Path(__file__).parent


@cache
def environment(*folders: Path) -> Environment:
    """Finds the templates in `folders`, and the reports' own."""
    found = Environment(
        loader=FileSystemLoader([*folders, _HERE]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    found.globals.update(KINDS=diagram.KINDS)
    found.filters.update(
        score=labels.score,
        usd=units.usd,
        percent=labels.percent,
        share=units.share,
        number=units.number,
        time=labels.local_time,
        day=units.day,
        success=labels.success,
        shell=labels.shell_word,
        redact=redact,
        prose=_prose,
        tokens=_in_language(units.tokens),
        duration=_in_language(units.duration),
        said=_in_language(Note.render),
        alert_detail=_in_language(alert_detail),
        alert_command=alert_command,
        describe=_in_language(diagram.describe),
        mermaid=_in_language(diagram.mermaid),
        diagram=_in_language(lambda rows, lang: Markup(diagram.svg(rows, lang))),  # It escapes its text.
    )
    return found


def fill(name: str, lang: Lang, values: dict[str, Any], *folders: Path) -> str:
    template = environment(*folders).get_template(name)
    return template.render(values, lang=lang, tr=partial(tr, lang), term=partial(labels.term, lang=lang))


def _in_language(word: Callable[[Any, Lang], str]) -> Callable[[Context, Any], str]:
    @pass_context
    def worded(context: Context, value: Any) -> str:
        return word(value, context["lang"])

    return worded


def _prose(text: str) -> Markup:
    """What stands between backticks is set as code."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return escape(text)
    return Markup().join(Markup("<code>{}</code>").format(p) if at % 2 else p for at, p in enumerate(parts))
