"""Manual evaluations, and the judge's answers."""

from typing import Any

import msgspec

from store.database import Store


def save_evaluation(store: Store, skill: str, at: float, report: dict[str, Any]) -> None:
    encoded = msgspec.json.encode(report).decode()
    row = {"skill": skill, "at": at, "overall_score": report["overall_score"], "json": encoded}
    store.db.table("evaluations").insert(row, replace=True)


def evaluation_scores(store: Store, skill: str) -> list[tuple[float, float | None]]:
    rows = store.db.table("evaluations").rows_where(
        "skill = ?", [skill], order_by="at", select="at, overall_score"
    )
    return [(row["at"], row["overall_score"]) for row in rows]


class JudgeCache:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, key: str) -> str | None:
        answer: str | None = self._store.value("SELECT answer FROM judge_answers WHERE key = ?", key)
        return answer

    def put(self, key: str, value: str) -> None:
        self._store.run("INSERT OR REPLACE INTO judge_answers VALUES (?, ?)", key, value)
