import re
import subprocess
import sys
from pathlib import Path

from support.programs import program

EXAMPLE = Path(__file__).parents[2] / "examples" / "supervise.py"


def supervise(seconds, code):
    return subprocess.check_output([sys.executable, EXAMPLE, str(seconds), *program(code)], text=True)


def test_the_example_reports_the_output_the_exit_code_and_what_was_left_behind():
    output = supervise(60, "say(descendant()); os._exit(3)")
    assert re.fullmatch(r"(\d+)\nexit code 3, cleanup (proven|swept)\nhad to kill .+ \(pid \1\)\n", output)


def test_the_example_ends_a_command_that_overruns():
    assert "had to kill" in supervise(0, "linger()")
