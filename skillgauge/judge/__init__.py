"""A model's opinion, through the user's own agent or an endpoint. The SDK is imported only to send."""

from skillgauge.judge.asking import Answer, Cache, Judge
from skillgauge.judge.skill import DIMENSIONS, Issue, Rating, SkillReview, review_skill
from skillgauge.judge.use import StepOpinion, UseReview, review_use

__all__ = [
    "DIMENSIONS",
    "Answer",
    "Cache",
    "Issue",
    "Judge",
    "Rating",
    "SkillReview",
    "StepOpinion",
    "UseReview",
    "review_skill",
    "review_use",
]
