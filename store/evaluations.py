"""Manual evaluations, and the judge's answers."""

from collections.abc import Iterator
from typing import Any

import msgspec

from store.database import Store

_ONE = "skill = ? AND at = ?"


def save_evaluation(store: Store, skill: str, at: float, report: dict[str, Any]) -> None:
    encoded = msgspec.json.encode(report).decode()
    row = {"skill": skill, "at": at, "overall_score": report["overall_score"], "json": encoded}
    with store.changing("evaluations") as evaluations:
        evaluations.insert(row, replace=True)


def has_evaluation(store: Store, skill: str, at: float) -> bool:
    return bool(store.table("evaluations").count_where(_ONE, [skill, at]))


def evaluation_scores(store: Store, skill: str) -> list[tuple[float, float | None]]:
    """Each with its time, oldest first."""
    rows = store.table("evaluations").rows_where("skill = ?", [skill], "at", select="at, overall_score")
    return [(row["at"], row["overall_score"]) for row in rows]


def all_evaluations(store: Store, skill: str) -> Iterator[tuple[float, dict[str, Any]]]:
    """Oldest first. They are large, so each is fetched as it is asked for."""
    for at, _ in evaluation_scores(store, skill):
        for row in [*store.table("evaluations").rows_where(_ONE, [skill, at])]:
            yield at, msgspec.json.decode(row["json"])


class JudgeCache:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, key: str) -> str | None:
        answers = [row["answer"] for row in self._store.table("judge_answers").rows_where("key = ?", [key])]
        return answers[0] if answers else None

    def put(self, key: str, value: str) -> None:
        with self._store.changing("judge_answers") as answers:
            answers.insert({"key": key, "answer": value}, replace=True)

    def clear(self) -> None:
        with self._store.changing("judge_answers") as answers:
            answers.delete_where()
