"""One page that holds its own style, script and files. Only that style and that script are allowed."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from markupsafe import Markup

from skillgauge.judge.prompt import safe
from skillgauge.lab.benchmark import report
from skillgauge.redact import printable
from skillgauge.reports.templates import fill
from skillgauge.wording import Lang
from skillgauge_cli.web.viewer.feedback import read_feedback
from skillgauge_cli.web.viewer.outputs import Gallery
from skillgauge_cli.web.viewer.rounds import previous_round, read_cases, read_json

_HERE = Path(__file__).parent
_STYLE, _SCRIPT = ((_HERE / name).read_text(encoding="utf-8") for name in ("viewer.css", "viewer.js"))


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


POLICY = (
    f"default-src 'none'; style-src {_hash(_STYLE)}; script-src {_hash(_SCRIPT)}; img-src data:; "
    "connect-src 'self'; form-action 'none'; base-uri 'none'"
)


def render(folder: Path, lang: Lang, *, served: bool) -> str:
    saved, before = read_json(folder / "benchmark.json", report.Saved), previous_round(folder)
    blocks = list(report.blocks(saved, lang))[1:] if saved else []
    feedback = read_feedback(folder)
    # A page that is a file gets passed on, so it holds no secret; and masked text must never be saved.
    locked = not served and any(safe(text) != printable(text) for text in feedback.values())
    values = {
        "title": (saved and saved.metadata.skill_name) or folder.parent.name,
        "round": folder.name,
        "cases": read_cases(folder),
        "feedback": feedback,
        "locked": locked,
        "before": before,
        "earlier": {run.id: run for case in read_cases(before) for run in case.runs} if before else {},
        "earlier_feedback": read_feedback(before) if before else {},
        "outputs": Gallery().of,
        "benchmark": blocks,
        "masked": safe,
        "served": served,
        "policy": POLICY,
        "style": Markup(_STYLE),
        "script": Markup(_SCRIPT),
    }
    return fill("viewer.html", lang, values, _HERE)
