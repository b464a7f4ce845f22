import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.errors import SourceError
from skillgauge.sources import base
from skillgauge.sources.jsonl import Transcript

DECODER = msgspec.json.Decoder(dict)
WHOLE = st.builds(
    lambda size, mark: {"text": "文" * size + mark},
    st.sampled_from([0, 9, 30_000, 90_000]),
    st.text(max_size=2),
)
ODD = st.sampled_from([b"", b"  ", b"{cut", b"[]", b"\xff\xfe"])


@given(st.lists(WHOLE | ODD, max_size=8), st.sampled_from([b"\n", b"\r\n"]), st.booleans(), st.booleans())
def test_blocks_give_the_records_that_lines_would(tmp_path_factory, rows, end, marked, sifted):
    lines = [row if isinstance(row, bytes) else json.dumps(row, ensure_ascii=False).encode() for row in rows]
    file = tmp_path_factory.getbasetemp() / "blocks.jsonl"
    file.write_bytes(b"\xef\xbb\xbf" * marked + b"".join(line + end for line in lines) + b'{"half": ')
    transcript = Transcript(file, "key")
    assert not sifted or transcript.holds(lambda block: b"half" in block)
    assert list(transcript.records(DECODER)) == [row for row in rows if isinstance(row, dict)]
    assert transcript.oddities["damaged line"] == sum(
        isinstance(row, bytes) and bool(row.strip()) for row in rows
    )


def test_a_clue_far_into_a_file_loses_nothing_before_it(tmp_path):
    (file := tmp_path / "long.jsonl").write_text(f'{{"a": "{"x" * 200_000}"}}\n' * 40 + '{"clue": 1}\n')
    transcript = Transcript(file, "key")
    assert transcript.holds(lambda block: b"clue" in block)
    assert len(list(transcript.records(DECODER))) == 41


def test_a_line_past_the_limit_is_refused(tmp_path):
    with (file := tmp_path / "huge.jsonl").open("wb") as stream:
        stream.truncate(base.MAX_RECORD_BYTES + 1)
    with pytest.raises(SourceError, match="over the limit of 64 MB"):
        Transcript(file, "key").holds(lambda block: False)
