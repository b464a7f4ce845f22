"""Reads a round's `feedback.json`, and merges what a page sends into it."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from pydantic import BaseModel

from skillgauge import written
from skillgauge.lab.benchmark.workspace import write_json
from skillgauge.labels import iso
from skillgauge.skills.catalog import read_text
from skillgauge_cli.web.viewer.rounds import MAX_BYTES, read_json


class Review(BaseModel):
    run_id: str | None = None
    feedback: str | None = None


class Feedback(BaseModel):
    """People and other tools write this file too, and may put null for anything that they lack."""

    reviews: list[Review | None] | None = None


class Edit(Struct):
    run_id: str
    feedback: str = ""
    timestamp: str = ""
    was: str | None = None
    """The saved text from which the page started."""


class Sent(Struct):
    """Only the reviews that changed, so that a second tab does not undo the first."""

    reviews: list[Edit] = []
    status: str = "in_progress"


def read_feedback(folder: Path) -> dict[str, str]:
    """The text for each run."""
    if not (file := folder / "feedback.json").is_file():
        return {}
    saved = written.read_json(file, read_text(file, MAX_BYTES), Feedback)
    return {one.run_id: one.feedback or "" for one in saved.reviews or () if one and one.run_id}


def overtaken(folder: Path, sent: Sent) -> list[str]:
    """The runs whose saved feedback the page has never seen, and would replace."""
    saved = read_feedback(folder)
    return [
        edit.run_id
        for edit in sent.reviews
        if edit.was is not None and saved.get(edit.run_id, "") not in (edit.was, edit.feedback)
    ]


def merge(folder: Path, sent: Sent, runs: Sequence[str]) -> None:
    """All else in the file stays, such as the fields of other tools."""
    file = folder / "feedback.json"
    whole = read_json(file, dict[str, Any]) or {}
    reviews = whole["reviews"] = whole.get("reviews") or []
    by_run = {review.get("run_id"): review for review in reviews if review}
    edits = {edit.run_id: edit for edit in sent.reviews}
    for run in runs:
        # Once submitted, every run has a review, and an empty one means no complaint.
        if run not in by_run and (run in edits or sent.status == "complete"):
            by_run[run] = {"run_id": run, "feedback": "", "timestamp": iso(time.time())}
            reviews.append(by_run[run])
        if edit := edits.get(run):
            by_run[run] |= {"feedback": edit.feedback, "timestamp": edit.timestamp}
    whole["status"] = sent.status
    write_json(file, whole)
