"""Figures on a page, with the units of its language."""

from skillgauge import labels
from skillgauge.wording import Lang, tr


def number(count: int | None) -> str:
    return labels.UNKNOWN if count is None else f"{count:,}"


def usd(value: float | None) -> str:
    return "$0" if value == 0 else f"${value:,.2f}" if value and value >= 1000 else labels.usd(value)


def share(part: float, whole: float) -> str:
    """Some is never rounded to none, nor most to all."""
    found = part / whole if whole else 0
    return "<1%" if 0 < found < 0.01 else ">99%" if 0.99 < found < 1 else labels.percent(found)


def tokens(count: float | None, lang: Lang) -> str:
    """Chinese counts in ten thousands."""
    if count is None or count < 10_000:
        return labels.tokens(count)
    if lang == "en":
        return f"{count / 1e9:.2f}B" if count >= 1e9 else labels.tokens(count).replace(".0M", "M")
    size, unit = (1e8, "亿") if count >= 99_995_000 else (1e4, "万")
    return f"{count / size:.{0 if count >= 100 * size else 1}f}".removesuffix(".0") + unit


def duration(milliseconds: float | None, lang: Lang) -> str:
    if milliseconds is None:
        return labels.UNKNOWN
    if milliseconds >= 600_000:
        return tr(lang, "{count:.0f} min", count=milliseconds / 60_000)
    return tr(lang, "{count:.1f} s", count=milliseconds / 1000)


def day(at: float | None) -> str:
    return labels.local_time(at).split()[0]
