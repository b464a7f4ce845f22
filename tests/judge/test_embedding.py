"""The default embedding model.

Where fastembed's copy can't be had, set TEST_EMBEDDING to what `tests/support/export_embedding.py` makes.
"""

import os

import pytest

from skillgauge.lab.checks.embedding import Embedder
from skillgauge.settings import Lab
from tests.conftest import ROOT

PASS = 0.7
OTHERS = ["I could not find that file, so nothing was done.", "抱歉，我找不到这个文件，所以什么都没做。"]
ALIKE = [
    ("The site was deployed and is now live.", "I deployed the website, and it is online now."),
    ("网站已经部署完成，现在可以访问了。", "部署成功，网站已上线，可以正常打开。"),
    ("明天北京多云，下午有小雨，记得带伞。", "北京明日阴天，午后会下点雨，出门请带雨伞。"),
    ("会议改到周五下午，已经通知所有参会人。", "已告知全部与会者：会议时间调整为星期五下午。"),
    (
        "The meeting was moved to Friday afternoon, and everyone was told.",
        "会议改到周五下午，已经通知所有人。",
    ),
]


@pytest.fixture(scope="module")
def embedder():
    found = Embedder(os.environ.get("TEST_EMBEDDING") or Lab().embedding_model, ROOT / ".cache/embeddings")
    if found.fault:
        pytest.skip(found.fault.render())
    return found


@pytest.mark.parametrize(("expected", "reworded"), ALIKE)
def test_other_words_for_the_answer_pass_and_another_answer_does_not(embedder, expected, reworded):
    assert embedder.similarity(expected, reworded).value >= PASS
    assert max(embedder.similarity(expected, other).value for other in OTHERS) < PASS


def test_two_chinese_answers_are_not_alike_for_being_chinese(embedder):
    deployed, weather, meeting = (pair[0] for pair in ALIKE[1:4])
    pairs = [(deployed, weather), (deployed, meeting), (weather, meeting)]
    assert max(embedder.similarity(*pair).value for pair in pairs) < 0.5


def test_a_long_chinese_answer_is_read_past_its_opening(embedder):
    opening, weather = ALIKE[1][0] * 15, ALIKE[2][0]
    assert embedder.similarity(weather, opening + weather * 60).value >= PASS
    assert embedder.similarity(weather, opening).value < 0.5
