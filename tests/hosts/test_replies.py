from hypothesis import given
from hypothesis import strategies as st

from foureyes.domain.result import Result
from foureyes.hosts.replies import reply

pieces = st.tuples(st.sampled_from(["x", "🐍", "\n", "字\n", "ab\n\n"]), st.integers(1, 5000))


@given(st.lists(pieces, max_size=5))
def test_pages_are_small_end_with_the_next_step_and_lose_nothing(parts):
    summary = "".join(text * times for text, times in parts)
    result = Result(workflow="w", status="changes_requested", base="0", summary=summary)
    pages = [reply(result)]
    while "For the rest" in pages[-1]:
        pages.append(reply(result, len(pages) + 1))
    assert all(len(page.encode()) < 8000 and page.endswith("Then call `review`.") for page in pages)
    assert all("".join(pages).count(mark) == summary.count(mark) for mark in ("🐍", "字", "ab"))
