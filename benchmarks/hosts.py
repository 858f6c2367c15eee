"""What foureyes costs inside a coding agent, with an instant model.

python benchmarks/hosts.py [stop_hook] [start_up] [warm_review]
"""

import json
import sys

from harness import CODEX, FOUREYES, call, connected, edit, interleave, main, ms, repository, scratch, timed

BARE_SERVER = "from mcp.server.mcpserver import MCPServer; MCPServer('bare').run()"


def stop_hook():
    """The target is `git status` + 100 ms."""
    for files, submodules in ((200, 0), (50_000, 0), (200, 30)):
        with scratch() as (folder, model):
            repo = repository(folder / "repo", files)
            for n in range(submodules):
                call("git", "add", repository(repo / f"module{n}", 3), cwd=repo)
            call("git", "-c", "gc.auto=0", "commit", "--allow-empty", "-qm", "Modules", cwd=repo)
            _stop_hook(repo, f"{files:,} files and {submodules} submodules")
            assert not model.requests


def _stop_hook(repo, size):
    payload = json.dumps({"session_id": "benchmark", "cwd": str(repo)}).encode()

    def hook(event):
        assert call(sys.executable, "-P", "-m", "foureyes", "hook", event, cwd=repo, input=payload) == b""

    edit(repo)
    call("git", "status", cwd=repo)
    hook("session-start")
    took = interleave(
        15,
        hook=lambda: timed(hook, "stop"),
        git=lambda: timed(call, "git", "status", cwd=repo),
        python=lambda: timed(call, sys.executable, "-c", ""),
    )
    print(
        f"Stop hook, nothing changed, {size}: {ms(took['hook'])}, which is git status ({ms(took['git'])}) "
        f"+ {ms(took['hook'] - took['git'])}. Bare Python takes {ms(took['python'])}."
    )


def start_up():
    def list_tools(*command):
        with connected(*command, cwd=folder) as request:
            request("tools/list")

    with scratch() as (folder, _):
        took = interleave(
            5,
            ours=lambda: timed(list_tools, FOUREYES, "mcp"),
            bare=lambda: timed(list_tools, sys.executable, "-c", BARE_SERVER),
        )
    ratio = took["ours"] / took["bare"]
    print(f"MCP start, tool list and exit: {ms(took['ours'])}, {ratio:.2f} times the SDK with no tools.")


def warm_review():
    """The target is no longer than `codex exec review`. Each run has a new change to read."""

    def over_mcp():
        [content] = request("tools/call", name="review", arguments={})["content"]
        assert content["text"].startswith("status: passed"), content

    def on_a_new_change(review, *args, **options):
        edit(repo)
        asked = len(model.requests)
        took = timed(review, *args, **options)
        assert len(model.requests) == asked + 1
        return took

    def in_a_new_workflow():
        call("git", "add", "-A", cwd=repo)
        call("git", "commit", "-qm", "What passed", cwd=repo)
        return on_a_new_change(over_mcp)

    with scratch() as (folder, model), connected(FOUREYES, "mcp", cwd=(repo := repository(folder / "repo"))) as request:
        edit(repo)
        took = interleave(
            10,
            first=in_a_new_workflow,
            bare=lambda: on_a_new_change(call, CODEX, "exec", "review", "--uncommitted", cwd=repo),
            later=lambda: on_a_new_change(over_mcp),
        )
    for round in ("first", "later"):
        ratio, bare = took[round] / took["bare"], ms(took["bare"])
        print(f"Warm MCP review, {round} round: {ms(took[round])}, {ratio:.2f} times codex exec review ({bare}).")


if __name__ == "__main__":
    main(stop_hook, start_up, warm_review)
