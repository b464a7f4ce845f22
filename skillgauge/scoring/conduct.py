"""Records how a use went: its outcome, its steps, whose fault its errors were, and the evidence for each."""

from skillgauge.redact import excerpt
from skillgauge.redact.quoting import Quoter
from skillgauge.results import Evidence, Use
from skillgauge.scoring import marks, requests
from skillgauge.scoring.actions import Action, actions_of, delegated_by
from skillgauge.scoring.alignment import Alignment, align
from skillgauge.scoring.alignment.traces import Trace
from skillgauge.scoring.causes import causes, key_of
from skillgauge.scoring.facts import gather
from skillgauge.scoring.outcome import decide
from skillgauge.scoring.recording import kept_facts
from skillgauge.scoring.task import Task
from skillgauge.scoring.timeline import timeline
from skillgauge.scoring.troubles import Trouble, lost_calls


def record_conduct(
    use: Use, evidence: Evidence, task: Task, actions: list[Action], quote: Quoter, *, pending: bool
) -> None:
    """`pending`: a subagent in the background has yet to report."""
    facts = gather(task, actions)
    ruling = decide(facts, quote)
    alignment = _align(task, actions, quote, pending=pending)
    departed = []
    if ruling.outcome not in ("interrupted", "unknown", "idle"):
        departed = marks.departures(alignment, cut_short=ruling.cut_short)

    evidence.answer = quote.words(_last_words(task), 300)
    evidence.outcome = ruling.why
    evidence.procedure = excerpt(alignment.procedure.title) if alignment.procedure else ""
    evidence.alignment = marks.rows(alignment, departed)
    evidence.attribution = causes(task, facts, ruling, alignment, departed, quote)
    evidence.facts = kept_facts(task, facts, actions, alignment, departed, quote)
    evidence.timeline = timeline(task, facts, quote)
    evidence.calls_left_out = len(task.calls) - len(evidence.timeline)

    use.outcome, use.corrected = ruling.outcome, bool(facts.corrections)
    if evidence.attribution:
        main = evidence.attribution[0]
        use.blame, use.cause = main.target, key_of(main)
    _count_steps(use, task, alignment, departed)
    _count_calls(use, task, facts.troubles)
    use.repeats = _repeats(actions)


def _align(task: Task, actions: list[Action], quote: Quoter, *, pending: bool) -> Alignment:
    if not task.plan.procedures:
        return align(task.plan, actions)
    return align(
        task.plan,
        actions,
        earlier=_head_start(task, quote),
        blind=pending or _is_partly_unseen(task),
        waivers=_waivers(task),
        # A job attaches its skills to every run, whatever that finds to do.
        invoked=task.load.route == "slash",
    )


def _head_start(task: Task, quote: Quoter) -> list[Action]:
    """What worked just before the skill was loaded, with orders below 0. A step done then has been done."""
    worked = [action for action in actions_of(task.earlier, quote) if action.result == "ok"]
    for action in worked:
        action.order -= len(task.earlier)
    return worked


def _is_partly_unseen(task: Task) -> bool:
    """Messages were compacted away, or a subagent left no transcript."""
    if any(turn.gap for turn in task.turns):
        return True
    return any(call.kind == "delegate" and call.status == "ok" and not call.children for call in task.calls)


def _waivers(task: Task) -> list[str]:
    said = (words for turn in task.turns if turn.human for words in turn.said())
    return [waiver for words in said for waiver in requests.waived(words)]


def _last_words(task: Task) -> str:
    """Its answer or, if it never got to one, the last thing that the agent said."""
    for turn in reversed(task.turns):
        for reply in reversed(turn.replies):
            if reply in task.shares and reply.text.strip():
                return reply.text
    return ""


def _count_steps(use: Use, task: Task, alignment: Alignment, departed: list[Trace]) -> None:
    states = [trace.state for trace in alignment.traces if trace.step.required]
    use.steps_required = sum(state not in ("unknown", "waived") for state in states)
    use.steps_done = states.count("done")
    use.departures, use.forbidden = len(departed), len(alignment.forbidden)
    use.unexpected = len(alignment.unexpected)
    if use.steps_required or task.plan.prohibitions:
        use.deviated = bool(use.departures or use.forbidden or use.unexpected)


def _count_calls(use: Use, task: Task, troubles: list[Trouble]) -> None:
    """The calls and errors of subagents are left out of `tool_calls` and `tool_errors`."""
    delegated = {inner for call in task.calls if call.children for inner in delegated_by(call)}
    use.tool_calls = len(task.calls) - len(delegated)
    use.tool_errors = len({trouble.action.call for trouble in troubles} - delegated)
    use.lost_calls = lost_calls(troubles)
    uncured = [trouble for trouble in troubles if trouble.is_own and not trouble.cure]
    use.unrecovered = sum(not trouble.action.looks for trouble in uncured)


def _repeats(actions: list[Action]) -> int:
    """Calls made again with nothing changed in between. One retry after an error is fair."""
    is_spent: dict[tuple[str, int], bool] = {}  # For each call since the last change: it has had its tries.
    repeats = 0
    last_of_each_call = {action.call: action for action in actions}
    for call, action in last_of_each_call.items():
        key = (call.tool, call.arguments)
        if is_spent.get(key):
            repeats += call.kind != "web"
        elif action.took_effect:
            is_spent.clear()
        is_spent[key] = action.result == "ok" or key in is_spent
    return repeats
