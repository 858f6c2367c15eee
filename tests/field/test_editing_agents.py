"""What editing agents and their hosts have been seen to do, through the real command."""

import json
import os
import shlex
import shutil
from contextlib import closing

from support.answers import BUGGY, FIXED, finding, plan, verdict
from support.hosting import Server
from support.processes import no_survivors, running
from support.programs import linux_only, posix_only


def run_with_claude(cli):
    with no_survivors():
        return cli("run", "Add new.py", "--executor", "claude", "--yes", "--json", env={"CLAUDECODE": "1"})


def put_first_on_path(folder, name, script):
    program = folder / name
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


def test_inside_claude_code_every_finding_of_a_200_kb_fix_prompt_reaches_claude_whole(claude, cli, repo, model):
    file = repo.path / "new.py"
    bodies = {f"F{n}": f'Case {n}: $(it) gives "错" \\ `0`.\n' * 300 + "No more." for n in range(1, 21)}
    findings = [finding(f"Defect {id}", file="new.py", body=body) for id, body in bodies.items()]
    model.script(plan("It adds."), verdict(*findings, R1="unmet"), verdict(R1="met", **dict.fromkeys(bodies, "fixed")))
    claude.model.script(claude.write(file, BUGGY), "Written.", claude.read(file), claude.write(file, FIXED), "Fixed.")

    done = run_with_claude(cli)

    assert (done.code, done.json["status"], file.read_text()) == (0, "passed", FIXED), done.err
    prompt = claude.model.requests[2].news
    assert len(prompt.encode()) > 200_000
    assert [id for id, body in bodies.items() if body not in prompt] == []


@posix_only
def test_an_agent_that_gives_its_result_and_does_not_exit_is_ended_before_the_review(cli, model, tmp_path):
    pid_file, alive = tmp_path / "pid", []
    script = f"""
        echo 'x = 1' > new.py
        echo $$ > {shlex.quote(str(pid_file))}
        echo '{json.dumps({"type": "result", "result": "Done."})}'
        exec sleep 600
    """
    put_first_on_path(tmp_path, "claude", script)

    def review(request):
        alive.append(running(int(pid_file.read_text())))
        return verdict(R1="met")

    model.script(plan("It adds."), review)

    done = run_with_claude(cli)

    assert (done.code, [file["path"] for file in done.json["files"]], alive) == (0, ["new.py"], [False]), done


def test_an_agent_that_reports_success_with_every_edit_denied_has_the_denial_shown(claude, cli, repo, model):
    repo.write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Edit(*.py)"]}}))
    repo.commit()
    model.script(plan("It adds."))
    claude.model.script(*[claude.write(repo.path / "new.py", FIXED), "All done!"] * 3)

    done = run_with_claude(cli)

    assert (done.code, done.json["reason"], repo.git("status", "--short")) == (4, "no_progress", ""), done
    [denial] = [notice for notice in done.json["notices"] if notice.startswith("Refused to the editing agent")]
    assert "new.py" in denial
    assert "Refused to the editing agent" in cli("status").out


@linux_only
def test_git_run_from_the_mcp_server_does_not_inherit_the_protocols_stdin(repo, model, tmp_path):
    repo.write("app.py", FIXED)
    model.script(verdict())
    log = tmp_path / "stdins"
    script = f'readlink /proc/$$/fd/0 >> {shlex.quote(str(log))}\nexec {shlex.quote(shutil.which("git"))} "$@"'
    put_first_on_path(tmp_path, "git", script)

    with closing(Server(repo.path)) as server:
        protocol = os.readlink(f"/proc/self/fd/{server.process.stdin.fileno()}")
        assert server.call("review").startswith("status: passed")

    stdins = log.read_text().splitlines()
    assert stdins
    assert protocol not in stdins
