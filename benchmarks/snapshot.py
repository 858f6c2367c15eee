"""What a snapshot of 50,000 files costs beside `git status`.

"unchanged" is a stop hook's usual turn: open, base and snapshot. "after an edit" is the same with a file just saved.
"""

import os
import time

from harness import call, edit, interleave, main, ms, repository, scratch, timed

from foureyes.workspace import Workspace

FILES = 50_000
UNTRACKED = 2000
ROUNDS = 9


def compare(name, root, state):
    def turn():
        workspace = Workspace.open(root, state)
        workspace.base()
        workspace.snapshot()

    def after_an_edit():
        edit(root, files=1)
        time.sleep(0.05)  # A file saved this very moment would be read again on the next turn.
        return timed(turn)

    first = timed(turn)
    times = interleave(
        ROUNDS,
        edited=after_an_edit,
        status=lambda: timed(call, "git", "status", cwd=root),
        unchanged=lambda: timed(turn),
    )
    unchanged, edited = (f"{ms(times[key])} ({times[key] / times['status']:.2f}x)" for key in ("unchanged", "edited"))
    print(f"{name}: git status {ms(times['status'])}, unchanged {unchanged}, after an edit {edited}, first {ms(first)}")


def snapshot():
    with scratch() as (folder, _):
        root, state = repository(folder / "repo", FILES), folder / "state"
        call("git", "switch", "-qc", "feature", cwd=root)
        call("git", "-c", "gc.auto=0", "commit", "--allow-empty", "-qm", "work", cwd=root)
        compare(f"{FILES:,} files", root, state)
        for number in range(UNTRACKED):
            (root / f"d{number // 100}" / f"new{number}.py").write_text(f"new = {number}\n")
        compare(f"and {UNTRACKED:,} untracked", root, state)
        (root / "weights.bin").write_bytes(os.urandom(1_000_000) * 200)
        compare("and one of 200 MB", root, state)

        workspace = Workspace.open(root, state)
        base, tree = workspace.base().tree, workspace.snapshot()
        times = interleave(
            3,
            diff=lambda: timed(workspace.diff, base, tree),
            has=lambda: timed(workspace.has, tree),
            staged=lambda: timed(workspace.staged),
            credentials=lambda: timed(workspace.credentials),
        )
        print("In that tree:", ", ".join(f"{name} {ms(seconds)}" for name, seconds in times.items()))


if __name__ == "__main__":
    main(snapshot)
