import pytest

import skillgauge


@pytest.fixture
def scored(home):
    """Store one session and score it."""

    def score(*parts, **options):
        home.add(*parts, **options)
        return skillgauge.score(home.path)

    return score
