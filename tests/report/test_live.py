import io
import re

from foureyes.domain.progress import Progress
from foureyes.report.live import live_progress, progress_table


class Terminal(io.StringIO):
    def isatty(self):
        return True

    @property
    def text(self):
        return re.sub(r"\x1b\[[?\d;]*[a-zA-Z]", "", self.getvalue())


def test_a_pipe_gets_each_new_activity_once(capsys):
    with live_progress() as watch:
        for progress in (Progress("Reading a.py"), Progress("Reading a.py", 900), Progress("::error::\x1b[2J\nx")):
            watch(progress)
    assert capsys.readouterr() == ("", "Reading a.py\n:\\:error::\\x1b[2J x\n")


def test_a_pipe_gets_the_name_of_each_job(capsys):
    with progress_table(["one", "two"]) as watchers:
        watchers["two"](Progress("Thinking"))
        watchers["one"](Progress("Thinking"))
    assert capsys.readouterr().err == "two: Thinking\none: Thinking\n"


def test_a_terminal_keeps_lasting_lines_and_erases_the_live_one(monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    with live_progress() as watch:
        watch(Progress("Base: [bold]main\x1b]0;title\x07", lasting=True))
        watch(Progress("Reading a.py", 12_000))
    assert "Base: [bold]main\\x1b]0;title\\x07\n" in terminal.text
    assert re.search(r"Reading a\.py +12,000 tokens · \d+:\d\d", terminal.text)
    assert terminal.getvalue().endswith("\x1b[2K")


def test_a_table_taller_than_the_terminal_shows_the_running_jobs(monkeypatch):
    monkeypatch.setenv("LINES", "10")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    with progress_table([f"branch-{n}" for n in range(32)]) as watchers:
        watchers["branch-31"](Progress("Reading a.py"))
    assert re.search(r"branch-31 +Reading a\.py.*\n· branch-0 +Waiting", terminal.text)
