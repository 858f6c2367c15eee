import re

from hypothesis import given
from hypothesis import strategies as st

from foureyes.domain.change import FileChange
from foureyes.domain.hunks import lines_of
from foureyes.domain.parts import split
from foureyes.domain.text import printable

lines = st.lists(st.text("ab 中😀@-\r\x0c", max_size=150), min_size=1, max_size=12)


def change(name, hunks):
    body = "".join(f"@@ -0,0 +1,{len(hunk)} @@\n" + "".join(f"+{line}\n" for line in hunk) for hunk in hunks)
    return FileChange(name, None, "added", f"--- /dev/null\n+++ b/{name}\n{body}")


@given(st.lists(st.lists(lines, min_size=1, max_size=3), max_size=4), st.integers(100, 600))
def test_splitting_keeps_every_character_in_order_and_each_part_near_the_size(files, size):
    changes = [change(f"f{n}", hunks) for n, hunks in enumerate(files)]
    parts = split(changes, size)
    sent = re.sub(r"(?m)^--- f\d \(continued after line \d+\)\n", "", "".join(parts))
    assert sent.replace("\n", "") == "".join(each.patch for each in changes).replace("\n", "")
    assert all(len(part.encode()) <= size + 50 for part in parts)


def test_a_file_that_fits_is_not_split():
    changes = [change(name, [["x" * 40]]) for name in ("a", "b", "c")]
    assert split(changes, 100) == [each.patch for each in changes]


def test_a_continued_file_says_where_it_goes_on():
    _, second, *_ = split([change("a", [[f"line {n:03}" for n in range(1, 100)]])], 200)
    after, first = re.match(r"--- a \(continued after line (\d+)\)\n\+line (\d+)", second).groups()
    assert int(first) == int(after) + 1


def test_lines_are_numbered_as_in_the_new_file():
    patch = "--- a/x\n+++ b/x\n@@ -4,3 +4,3 @@ def f\n a\n-b\n+++c\n d\n@@ -20 +19,0 @@\n-e\n"
    assert [(line.mark, line.number) for line in lines_of(patch)] == [(" ", 4), ("-", 5), ("+", 5), (" ", 6), ("-", 20)]


@given(st.text(st.characters()))
def test_printable_text_has_nothing_that_a_terminal_obeys(text):
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", printable(text).encode().decode())
