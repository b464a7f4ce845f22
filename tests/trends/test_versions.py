import pytest

from skillgauge.skills.sameness import same_file
from skillgauge.tallies import Point
from skillgauge.trends.versions import as_written, diff, difference, version_ids

FRONT = "---\nname: ship\n---\n"


def points(*digests, scripts=()):
    blank = Point(*[None] * len(Point._fields))
    seen = dict(enumerate(scripts))
    return [blank._replace(skill_digest=one, scripts_digest=seen.get(at)) for at, one in enumerate(digests)]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (f"{FRONT}\nShip.", "Ship.", True),
        ("awk '{print $1}'", "awk '{print }'", True),
        ("PR: $ARGUMENTS\n\n$ARGUMENTS", "PR:", True),
        ("From $1 to $2", "From a to b", True),
        ("From $1 to $2", "From  to", True),
        ("Run /u/plugins/cache/m/p/1.0/go.sh", "Run /u/plugins/cache/m/p/1.1/go.sh", True),
        ("From $1", "From $2", False),
        ("Ship $ARGUMENTS", "Ship $ARGUMENTS and be brief", False),
        ("Ship $ARGUMENTS", "Ship $ARGUMENTS\nBe brief", False),
        (f"{FRONT}Ship $1", f"{FRONT}Ship it", False),
        ("Ship $1", f"{FRONT}Ship it", False),
    ],
)
def test_what_loading_does_to_a_text_is_no_edit(one, other, same):
    assert same_file(one, other) == same_file(other, one) == same


def test_a_body_does_not_join_two_files_that_differ_in_front_matter():
    texts = {"a": "Ship.", "b": f"{FRONT}Ship.", "c": "---\nname: send\n---\nShip.", "d": "Stop."}
    assert [point.skill_digest for point in as_written(points(*"abcd", None), texts)] == [*"aacd", None]


def test_front_matter_on_one_side_is_no_part_of_a_diff():
    assert diff("One.\nTwo.", f"{FRONT}\nOne.\nToo.", 0).split("\n")[1:] == ["-Two.", "+Too."]


def test_uses_that_did_not_show_their_text_make_no_edit_and_hide_none():
    uses, texts = points(None, "a", None, "b", None), {"a": "One.\nTwo.", "b": "One.\nToo."}
    assert version_ids(uses) == [*"aaabb"]
    assert difference(uses, 2, 4, texts) == (diff(texts["a"], texts["b"]), False)


@pytest.mark.parametrize(("scripts", "changed"), [(["s1", "s2"], True), ([None, "s2"], False)])
def test_scripts_have_changed_only_where_both_were_seen(scripts, changed):
    assert difference(points("a", "a", scripts=scripts), 0, 1, {"a": "Ship."}) == ("", changed)
