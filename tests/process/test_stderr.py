import io
import signal
import tracemalloc

import psutil
from hypothesis import given
from hypothesis import strategies as st
from support.processes import eventually, running, stderr_read_error
from support.programs import linux_only, posix_only, program, read_pids

from foureyes.process import StderrTail, spawn
from foureyes.process.stderr import MAX_CHARACTERS


async def tail_of(code):
    async with spawn(program(code)) as child:
        await child.wait()
    return child.stderr.text


async def test_characters_split_across_reads_arrive_whole():
    code = r"""
        for piece in (b"1\xe6\xb1", b"\x892\xf0\x9f", b"\x99\x823"):
            os.write(2, piece)
            await_line()
    """
    async with spawn(program(code)) as child:
        for expected in ("1", "1汉2", "1汉2🙂3"):
            await eventually(lambda expected=expected: child.stderr.text == expected)
            child.stdin.write(b"\n")
    assert child.stderr.text == "1汉2🙂3"


async def test_an_incomplete_character_at_exit_becomes_one_replacement():
    assert await tail_of(r"os.write(2, b'end\xf0\x9f\x99')") == "end\ufffd"


async def test_invalid_bytes_do_not_stop_the_draining():
    text = await tail_of(r"sys.stderr.buffer.write(b'\xff\xfe\xc0' + b'x' * 2_000_000 + b'last')")
    assert text == "x" * (MAX_CHARACTERS - 4) + "last"


async def test_the_tail_is_bounded_and_starts_on_a_whole_character():
    assert await tail_of(r"sys.stderr.buffer.write('\U0001f642'.encode() * 50_000 + b'!')") == "🙂" * 16_383 + "!"


async def test_memory_stays_flat_under_a_50_mb_line():
    tracemalloc.start()
    try:
        text = await tail_of("for _ in range(50): sys.stderr.buffer.write(b'x' * 1_000_000)")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(text) == MAX_CHARACTERS
    assert peak < 2_000_000


class Pieces(io.RawIOBase):
    def __init__(self, pieces):
        self.pieces = iter(pieces)

    def read(self, size):
        return next(self.pieces, b"")


@given(st.lists(st.sampled_from("aé汉🙂").map(str.encode) | st.binary(max_size=3)).map(b"".join), st.integers(1, 7))
def test_the_text_does_not_depend_on_how_the_bytes_were_split(data, size):
    tail = StderrTail()
    tail.drain(Pieces(data[start : start + size] for start in range(0, len(data), size)))
    assert tail.text == data.decode(errors="replace")


async def test_wait_gives_the_exit_code_with_the_last_words(grade):
    async with spawn(program("os.write(2, b'last words'); os._exit(42)")) as child:
        assert await child.wait() == 42
        assert child.stderr.text == "last words"


@posix_only
async def test_wait_gives_a_signal_as_a_negative_code(grade):
    async with spawn(program("os.kill(os.getpid(), signal.SIGUSR1)")) as child:
        assert await child.wait() == -signal.SIGUSR1


@posix_only
async def test_bytes_that_arrive_just_after_the_exit_are_in_the_tail(monkeypatch):
    monkeypatch.setattr("foureyes.process.child.DRAIN_SECONDS", 30)
    code = """
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        if os.fork():
            os._exit(3)
        signal.sigwait([signal.SIGTERM])
        os.write(2, b"late")
    """
    async with spawn(program(code), grace=30) as child:
        assert await child.wait() == 3
        assert child.stderr.text == "late"


@posix_only
async def test_wait_returns_although_a_grandchild_holds_the_pipes(grade):
    code = "ignore_term(); say(descendant(stdout=1, stderr=2)); os.write(2, b'bye'); os._exit(3)"
    async with spawn(program(code), grace=30) as child:
        [holder] = await read_pids(child)
        assert await child.wait() == 3
        assert child.stderr.text == "bye"
        assert running(holder)
        psutil.Process(holder).kill()


async def test_merged_stderr_arrives_in_order_on_stdout():
    async with spawn(program("os.write(1, b'a'); os.write(2, b'b'); os.write(1, b'c')"), merge_stderr=True) as child:
        assert await child.stdout.read() == b"abc"
    assert child.stderr.text == ""


@linux_only
async def test_a_read_error_costs_only_diagnostics():
    code = """
        while await_line():
            os.write(2, b"noise")
            say("answer")
        sys.stderr.write("x" * 1_000_000 + "end")
    """
    async with spawn(program(code), grace=30) as child:
        assert not child.stderr.lost
        async with stderr_read_error(child):
            child.stdin.write(b"\n")
            assert await child.stdout.readline() == b"answer\n"
        await child.stop()
        assert await child.wait() == 0
    assert child.stderr.lost
    assert child.stderr.text.endswith("end")


@linux_only
async def test_a_lasting_read_error_holds_up_neither_wait_nor_stop():
    async with spawn(program("await_line(); os._exit(5)")) as child, stderr_read_error(child):
        child.stdin.write(b"\n")
        assert await child.wait() == 5
        assert (await child.stop()).grade == "proven"
        await eventually(lambda: child._tree.stderr.closed)
    assert child.stderr.lost
