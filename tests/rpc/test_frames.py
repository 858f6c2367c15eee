import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foureyes.rpc.frames import FrameReader, FrameTooLarge, encode

NOISE = [
    b"",
    b"Welcome!",
    b"\x1b[2J\x1b[H",
    "正在启动".encode("gbk"),
    b'{"method": "caf\xe9"}',
    b'{"id": [1]}',
    b'log: {"id": 1, "result": 1}',
    b'{"id": 1, "result": 1} {"id": 2, "result": 2}',
    b'{"id": 1,',
    b"42",
    b'{"params": ' + b"[" * 100_000,
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)


def results(reader, *chunks):
    return [json.loads(bytes(frame.result)) for chunk in chunks for frame in reader.feed(chunk) if frame.result]


def cut(data, places):
    edges = [0, *sorted(place % (len(data) + 1) for place in places), len(data)]
    return [data[start:end] for start, end in pairwise(edges)]


@settings(max_examples=100)
@given(st.lists(st.tuples(st.sampled_from(NOISE), VALUES), max_size=5), st.lists(st.integers(0), max_size=20))
def test_frames_arrive_whole_whatever_the_noise_and_wherever_the_reads_end(script, places):
    stream = b"".join(noise + b"\n" + encode({"id": 7, "result": value}) for noise, value in script)

    assert results(FrameReader(), *cut(stream, places)) == [value for _, value in script]


@settings(max_examples=200)
@given(st.lists(st.binary(max_size=20) | st.sampled_from([b'{"id":', b'"method":', b"}", b"\n", b"\x1b[", b'"'])))
def test_no_bytes_keep_the_next_frame_from_being_read(junk):
    assert results(FrameReader(), *junk, b'\n{"id": 1, "result": "next"}\n')[-1] == "next"


def test_only_a_line_feed_ends_a_frame():
    text = "a\u2028b\u2029c\x85d"

    assert results(FrameReader(), f'{{"id": 1,\r"result": "{text}"}}\r\n'.encode()) == [text]


@pytest.mark.parametrize("prefix", [b"\x1b[0m", b"\x1b]0;title\x07\x1b[?25h\r", b"\x1b(B\x1b[m", b"\xef\xbb\xbf"])
def test_a_terminal_escape_in_front_of_a_frame_is_skipped(prefix):
    assert results(FrameReader(), prefix + b'{"id": 1, "result": 2}\n') == [2]


def test_a_line_of_the_limit_is_read_and_a_longer_one_is_refused_before_its_end():
    frame = b'{"id": 1, "result": 2}'
    reader = FrameReader(limit=len(frame) + 1)

    assert results(reader, frame[:5], frame[5:], b"\n") == [2]
    with pytest.raises(FrameTooLarge, match="limit of 23 bytes"):
        results(reader, frame, b"  ")


def test_a_lone_surrogate_is_replaced_and_a_split_pair_is_joined():
    assert json.loads(encode({"text": "\udc80 \ud83d\ude42 文"})) == {"text": "\ufffd 🙂 文"}
