"""Each command on a usual input and on one ten times its size: `python benchmarks/growth.py [tenfold] [large]`.

Nothing should take more than ten times as long.
"""

import itertools
import json
import sys
from contextlib import ExitStack
from functools import partial

from harness import (
    FOUREYES,
    PASS,
    PLAN,
    call,
    connected,
    defects,
    edit,
    interleave,
    main,
    ms,
    peak_memory,
    repository,
    scratch,
    source,
    timed,
)

AGENT = "import pathlib, sys; sys.stdin.read(); pathlib.Path('done.py').write_text(sys.argv[1])"


class Site:
    """A repository and a store in which the files, the change, the plan, the findings and the workflows all grow."""

    def __init__(self, folder, model, scale):
        self.model, self.scale, self.names = model, scale, map(str, itertools.count())
        self.repo = repository(folder / "repo", 1000 * scale)
        self.environment = {"FOUREYES_HOME": str(folder / "state"), "FOUREYES_MAX_ROUNDS": "99"}
        self.plan = source(5000 * scale)

    def run(self, *args, script=(), input=""):
        self.model.script(*script)
        return timed(call, FOUREYES, *args, cwd=self.repo, ok=(0, 1, 4), env=self.environment, input=input.encode())

    def change(self):
        edit(self.repo, 20_000 * self.scale, 10 * self.scale)
        return PASS | {"findings": defects(5 * self.scale, "new0.py", "low")}

    def fix(self):
        edit(self.repo, 2000 * self.scale, self.scale)

    def questions(self):
        return PLAN | {"questions": [f"Question {n}?" for n in range(self.scale)]}

    def finish_workflows(self):
        for _ in range(2 * self.scale):
            call("git", "checkout", "-qb", f"topic{next(self.names)}", cwd=self.repo)
            self.fix()
            self.run("review")


def in_turn(*steps):
    """A measurement of the last step, for which the others prepare."""
    return lambda: [step() for step in steps][-1]


def commands(site):
    def run(*args, **options):
        return partial(site.run, *args, **options)

    def hook(event):
        return run("hook", event, input=json.dumps({"session_id": "one", "cwd": str(site.repo)}))

    executor = f'cmd:"{sys.executable}" -c "{AGENT}" '
    return {
        "list": in_turn(site.finish_workflows, run("list", "--all")),
        "usage": run("usage"),
        "prune": run("prune", "--yes"),
        "review": lambda: site.run("review", "--new", script=[site.change()]),
        "dispute": run("dispute", "F1", site.plan),
        "later round": in_turn(site.fix, run("review")),
        "stored review": run("review"),
        **{name: run(name) for name in ("status", "verify", "wait", "resume")},
        **{f"report {name}": run("report", "--format", name) for name in ("html", "markdown", "sarif")},
        "handoff": run("handoff"),
        "plan --from": lambda: site.run("plan", source(1), "--from", "-", input=site.plan, script=[site.questions()]),
        "answer": run("answer", input=site.plan),
        "run": lambda: site.run("run", "Do it", "--yes", "--executor", f'{executor}"{source(1)}"'),
        "cancel": run("cancel"),
        "hook session-start": hook("session-start"),
        "sessions": run("sessions"),
        "dispatch": run("dispatch", input=site.plan),
        "hook stop": in_turn(site.fix, hook("stop")),
        "hook session-end": hook("session-end"),
        "install": run("install", "claude", "--project"),
        "doctor": run("doctor"),
        "uninstall": run("uninstall", "claude", "--project"),
    }


def tools(site, request):
    def tool(name, script=(), **arguments):
        def use():
            assert not request("tools/call", name=name, arguments=arguments).get("isError"), name

        site.model.script(*script)
        return timed(use)

    return {
        "MCP plan": lambda: tool("plan", [site.questions()], task=source(1), draft=site.plan),
        "MCP answer": lambda: tool("answer", text=site.plan),
        "MCP review": lambda: tool("review", [site.change()]),
        "MCP dispute": lambda: tool("dispute", finding="F1", reason=site.plan),
        **{f"MCP {name}": partial(tool, name) for name in ("status", "wait", "cancel")},
    }


def tenfold():
    with scratch() as (folder, model), ExitStack() as servers:

        def measurements(site):
            request = servers.enter_context(connected(FOUREYES, "mcp", cwd=site.repo, env=site.environment))
            return commands(site) | tools(site, request)

        usual, large = (measurements(Site(folder / str(scale), model, scale)) for scale in (1, 10))
        took = interleave(3, **{f"{name}{n}": each[name] for name in usual for n, each in enumerate((usual, large))})
    for name in usual:
        small, big = took[f"{name}0"], took[f"{name}1"]
        print(f"{name:20} {ms(small):>8} {ms(big):>8} at ten times the size, {big / small:.1f}x")


def large():
    for size, files, among in (
        (3_000_000, 1, 200),
        (3_000_000, 150, 200),
        (19_000_000, 1000, 200),
        (17_000, 3, 50_000),
    ):
        with scratch() as (folder, _):
            repo = repository(folder / "repo", among)
            edit(repo, size, files)
            own, _ = peak_memory(FOUREYES, "review", cwd=repo)
            edit(repo, size, files)
            seconds = timed(call, FOUREYES, "review", "--new", cwd=repo)
            turns = json.loads(call(FOUREYES, "status", "--json", cwd=repo))["usage"]["turns"]
        print(f"{size:,} B in {files} files, beside {among:,}: {turns} turns, {seconds:.1f} s, RSS {own / 1e6:.0f} MB")


if __name__ == "__main__":
    main(tenfold, large)
