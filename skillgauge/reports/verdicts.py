"""Whether a change held, in a sentence."""

from skillgauge import labels
from skillgauge.fixes.watching import FAULTY_USES, Aftermath
from skillgauge.wording import Lang, tr


def sentence(verdict: Aftermath, lang: Lang) -> str:
    what = verdict.title.render(lang)
    if not verdict.held:
        return tr(lang, "The change did not hold. {what}: {figures}", what=what, figures=_why(verdict, lang))
    if verdict.watch.job:
        parts = [tr(lang, "{clean} of {of} runs without it", clean=verdict.clean, of=verdict.of)]
    else:
        parts = [tr(lang, "{clean} of {of} uses clean", clean=verdict.clean, of=verdict.of)]
    before, after = verdict.watch.before, verdict.after
    if calls := _saved(before.calls, after.calls):
        parts.append(tr(lang, "{count} call(s) fewer each", count=calls))
    elif tokens := _saved(before.tokens, after.tokens):
        parts.append(tr(lang, "{count} tokens fewer each", count=labels.tokens(tokens)))
    return tr(lang, "The change held. {what}: {figures}", what=what, figures=", ".join(parts))


def _why(verdict: Aftermath, lang: Lang) -> str:
    if verdict.faulty < FAULTY_USES:
        return tr(lang, "{of} uses were no cheaper or quicker", of=verdict.clean)
    if verdict.watch.job:
        return tr(lang, "{faulty} of {of} runs still carried it", faulty=verdict.faulty, of=verdict.of)
    return tr(lang, "{faulty} of {of} uses went wrong again", faulty=verdict.faulty, of=verdict.of)


def _saved(before: float | None, after: float | None) -> int:
    """0 where nothing is known to be saved."""
    return 0 if before is None or after is None else max(round(before - after), 0)
