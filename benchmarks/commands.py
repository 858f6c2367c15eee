"""Whole commands beside their peers: `python benchmarks/commands.py [cold] [quick] [crowded] [prompt] [branches]`."""

import itertools
import json
import sys
from contextlib import closing

import msgspec
from harness import (
    CODEX,
    FOUREYES,
    PASS,
    call,
    defects,
    edit,
    interleave,
    main,
    ms,
    peak_memory,
    repository,
    scratch,
    timed,
)

from foureyes import config
from foureyes.store import Store
from foureyes.testing import Message
from foureyes.workflow import prompts

SDK_TURN = """
import subprocess
from openai_codex import Codex, Sandbox
diff = subprocess.check_output(["git", "diff", "HEAD"], text=True)
with Codex() as codex:
    assert codex.thread_start(sandbox=Sandbox.read_only).run("Review this:\\n" + diff).final_response
"""
LIBRARY = "import asyncio, foureyes; assert asyncio.run(foureyes.review()).status == 'passed'"


def cold():
    """A first round on a 17 KB change, from the start of the process to its exit."""
    with scratch() as (folder, model):
        repo, names = repository(folder / "repo"), map(str, itertools.count())

        def reviewing(*command):
            def measure():
                call("git", "checkout", "-qb", f"topic{next(names)}", cwd=repo)  # so that a new workflow starts
                edit(repo)
                call("git", "add", "-N", ".", cwd=repo)
                before = len(model.requests)
                seconds = timed(call, *command, cwd=repo)
                assert len(model.requests) == before + 1
                return seconds

            return measure

        took = interleave(
            21,
            ours=reviewing(FOUREYES, "review"),
            option=reviewing(FOUREYES, "review", "--effort", "low"),
            sdk=reviewing(sys.executable, "-c", SDK_TURN),
            bare=reviewing(CODEX, "exec", "review", "--uncommitted"),
            library=reviewing(sys.executable, "-c", LIBRARY),
        )
        edit(repo)
        own, _ = peak_memory(FOUREYES, "review", "--new", cwd=repo)
    for name, label in (("ours", "foureyes review"), ("option", "with an option"), ("library", "foureyes.review()")):
        ratios = f"{took['sdk'] / took[name]:.2f}x faster than the SDK, {took[name] / took['bare']:.2f}x bare"
        print(f"cold {label}: {ms(took[name])}, {ratios}")
    print(f"  openai-codex {ms(took['sdk'])}, codex exec review {ms(took['bare'])}; our RSS {own / 1e6:.0f} MB")


def quick():
    """The commands that call no model, on an unchanged tree."""
    for files in (200, 50_000):
        with scratch() as (folder, _):
            repo = repository(folder / "repo", files)
            edit(repo)
            call(FOUREYES, "review", cwd=repo)
            commands = {name: (FOUREYES, name) for name in ("--help", "status", "verify", "review")}
            commands |= {"python": (sys.executable, "-c", ""), "git status": ("git", "status")}
            took = interleave(21, **{n: lambda c=c, cwd=repo: timed(call, *c, cwd=cwd) for n, c in commands.items()})
        floors = {"--help": "python", "status": "python", "verify": "git status", "review": "git status"}
        figures = (f"{name} = {floor} + {ms(took[name] - took[floor])}" for name, floor in floors.items())
        print(
            f"{files:,} files (python {ms(took['python'])}, git status {ms(took['git status'])}): {', '.join(figures)}"
        )


def crowded():
    """`status` and `list` with 10,000 workflows stored, all of this very folder, beside a store of one."""
    with scratch() as (folder, _):
        repo = repository(folder / "repo")
        edit(repo)
        few = {"FOUREYES_HOME": str(folder / "few")}
        call(FOUREYES, "review", cwd=repo, env=few)
        id = json.loads(call(FOUREYES, "review", "--json", cwd=repo))["workflow"]
        with closing(Store(config.state_folder())) as store:
            store.database.query("PRAGMA synchronous = OFF")
            workflow = store.get(id)
            for n in range(10_000):
                workflow = store.start(msgspec.structs.replace(workflow, id=f"{n:010}"), workflow)
        for name in ("status", "list"):
            took = interleave(
                101,  # the difference is a few milliseconds
                few=lambda name=name: timed(call, FOUREYES, name, cwd=repo, env=few),
                many=lambda name=name: timed(call, FOUREYES, name, cwd=repo),
            )
            print(f"{name} with 10,000 workflows: {ms(took['many'])}, {took['many'] / took['few']:.2f}x a store of one")


def prompt():
    """The size of the first request for a one-line change, and of the second round's new prompt after a 17 KB one."""
    with scratch() as (folder, model):
        repo = repository(folder / "repo")
        for name in ("gpt-5.5", "gpt-6.2-sol"):
            edit(repo, 1, 1)
            call(FOUREYES, "review", "--new", "--model", name, cwd=repo)
            call(sys.executable, "-c", SDK_TURN.replace("thread_start(", f"thread_start(model={name!r}, "), cwd=repo)
            call(CODEX, "exec", "-m", name, "review", "--uncommitted", cwd=repo)
            ours, sdk, bare = (request.size for request in model.requests[-3:])
            print(f"request to {name}: ours {ours:,} B, the SDK's {sdk:,} B, codex exec review's {bare:,} B")
        request = model.requests[-3]
        own = len(prompts.text("reviewer")) + len(json.dumps(request.schema, separators=",:"))
        print(f"  our instructions and schema: {own:,} B; the prompt with its one-line diff: {len(request.prompt)} B")

        edit(repo, files=1)
        model.script(PASS | {"findings": defects(5, "new0.py")})
        call(FOUREYES, "review", "--new", cwd=repo, ok=(1,))
        (repo / "new0.py").write_text((repo / "new0.py").read_text().replace("value_000100", "fixed"))
        call(FOUREYES, "review", cwd=repo, ok=(1,))
        first, second = (len(request.prompt) for request in model.requests[-2:])
        print(f"round 2 after a one-line fix, with five findings open: {second:,} B, {second / first:.1%} of round 1")


def branches():
    """32 branches at once and one after another, with a model that takes a second."""
    with scratch() as (folder, model):
        model.default = Message(PASS, delay=1)
        repo, names = repository(folder / "repo"), [f"b{n}" for n in range(32)]
        for name in names:
            call("git", "checkout", "-qb", name, "main", cwd=repo)
            edit(repo)
            call("git", "add", "-A", cwd=repo)
            call("git", "commit", "-qm", name, cwd=repo)
        call("git", "checkout", "-q", "main", cwd=repo)
        review, flags = (FOUREYES, "review", "--new"), [f"--branch={name}" for name in names]
        together = timed(call, *review, *flags, cwd=repo)
        apart = sum(timed(call, *review, flag, cwd=repo) for flag in flags)
        _, memory = peak_memory(*review, *flags, cwd=repo)
        assert len(model.requests) == 3 * len(names)
    print(
        f"32 branches: {together:.1f} s, {apart / together:.1f}x faster than in turn; {memory / 1e6:.0f} MB PSS in all"
    )


if __name__ == "__main__":
    main(cold, quick, crowded, prompt, branches)
