"""Each command on a usual input and on one ten times its size: `python benchmarks/growth.py [tenfold] [large]`.

Nothing should take more than ten times as long.
"""

import json
import sys

from harness import FOUREYES, PASS, call, edit, interleave, main, ms, peak_memory, repository, scratch, source, timed

AGENT = "import pathlib, sys; sys.stdin.read(); pathlib.Path('done.py').write_text(sys.argv[1])"


def commands(folder, model, scale):
    """Measurements in a repository whose files, change, plan, findings and history all grow with `scale`."""
    repo = repository(folder / f"repo{scale}", 1000 * scale)
    environment = {"FOUREYES_HOME": str(folder / f"state{scale}"), "FOUREYES_MAX_ROUNDS": "99"}
    (plan := folder / f"plan{scale}.md").write_text(source(5000 * scale))

    def foureyes(*args, script=()):
        model.script(*script)
        return timed(call, FOUREYES, *args, cwd=repo, ok=(0, 1), env=environment)

    def first_round():
        edit(repo, 20_000 * scale, 10 * scale)
        found = [
            {"severity": "low", "title": f"Defect {n}", "body": "Wrong.", "file": f"new{n}.py", "line": 2}
            for n in range(5 * scale)
        ]
        return foureyes("review", "--new", script=[PASS | {"findings": found}])

    def later_round():
        edit(repo, 2000 * scale, scale)
        return foureyes("review")

    def prune():
        for _ in range(2 * scale):
            foureyes("plan", source(1))
            foureyes("cancel")
        return foureyes("prune", "--yes")

    return {
        "review": first_round,
        "later round": later_round,
        "stored review": lambda: foureyes("review"),
        "status": lambda: foureyes("status"),
        "verify": lambda: foureyes("verify"),
        **{
            f"report {name}": lambda name=name: foureyes("report", "--format", name)
            for name in ("html", "markdown", "sarif")
        },
        "list": lambda: foureyes("list"),
        "usage": lambda: foureyes("usage"),
        "handoff": lambda: foureyes("handoff"),
        "plan --from": lambda: foureyes("plan", source(1), "--from", plan),
        "run": lambda: foureyes(
            "run", "Do it", "--yes", "--executor", f'cmd:"{sys.executable}" -c "{AGENT}" "{source(1)}"'
        ),
        "prune": prune,
    }


def tenfold():
    with scratch() as (folder, model):
        usual, large = commands(folder, model, 1), commands(folder, model, 10)
        took = interleave(3, **{f"{name}{n}": each[name] for name in usual for n, each in enumerate((usual, large))})
    for name in usual:
        small, big = took[f"{name}0"], took[f"{name}1"]
        print(f"{name:16} {ms(small):>8} {ms(big):>8} at ten times the size, {big / small:.1f}x")


def large():
    for size, files in ((3_000_000, 1), (3_000_000, 150), (19_000_000, 1000)):
        with scratch() as (folder, _):
            repo = repository(folder / "repo")
            edit(repo, size, files)
            own, _ = peak_memory(FOUREYES, "review", cwd=repo)
            seconds = timed(call, FOUREYES, "review", "--new", cwd=repo)
            turns = json.loads(call(FOUREYES, "status", "--json", cwd=repo))["usage"]["turns"]
        print(f"{size / 1e6:.0f} MB in {files} files: {turns} turns, {seconds:.1f} s, our RSS {own / 1e6:.0f} MB")


if __name__ == "__main__":
    main(tenfold, large)
