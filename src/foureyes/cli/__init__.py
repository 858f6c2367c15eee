"""The command line. This is the one place where an error becomes a message and an exit code."""

import gc
import io
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from foureyes.domain.errors import NOT_REVIEWED, WRONG_USAGE, FoureyesError, UsageError


def main() -> NoReturn:
    # Imports make many objects and no garbage. Searching them, as they load and again at exit, is a fifth of a command.
    gc.set_threshold(100_000)
    # While threads that run git import modules, the event loop would wait 5 ms for each of its steps.
    sys.setswitchinterval(0.0005)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # As an exception, it ends a running git too.
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    code = _exit_code()
    gc.freeze()
    sys.exit(code)


def _exit_code() -> int:
    """Never 1 for a failure of ours, since 1 means that changes are requested."""
    try:
        return _dispatch()
    except UsageError as error:
        return _fail(str(error), WRONG_USAGE)
    except (FoureyesError, OSError) as error:
        return _fail(str(error), NOT_REVIEWED)
    except KeyboardInterrupt:
        return _fail("Interrupted.", NOT_REVIEWED)
    except Exception:
        import traceback

        traceback.print_exc()
        return _fail("That is a bug in foureyes. Please report it with the lines above.", NOT_REVIEWED)


def _dispatch() -> int:
    match sys.argv[1:]:
        case ["hook", "stop", "--host", host]:
            from foureyes.hosts.hooks import handle

            return handle("stop", host)
        case ["review" | "status" | "verify" as name, *flags] if flags in ([], ["--json"]):
            from foureyes.cli import everyday
            from foureyes.workflow.project import Project

            with Project.of_shell() as project:
                return int(getattr(everyday, name)(project, as_json=bool(flags)))
    return _parse_and_run()


def _parse_and_run() -> int:
    import click

    from foureyes.cli.group import foureyes

    try:
        code: int | None = foureyes.main(prog_name="foureyes", standalone_mode=False)
    except click.ClickException as error:
        if not _wants_json():
            error.show()
            return WRONG_USAGE
        raise UsageError(error.format_message()) from error
    except click.Abort as error:
        raise KeyboardInterrupt from error
    return code or 0


def _wants_json() -> bool:
    """Asked of the raw arguments, since they may be what is wrong."""
    return "--json" in sys.argv


def _fail(message: str, code: int) -> int:
    from foureyes.cli.output import say, write_json
    from foureyes.domain.text import well_formed

    with suppress(OSError):
        say(f"foureyes: {message}")
        if _wants_json():
            write_json(
                {
                    "status": "not_reviewed",
                    "reason": "usage" if code == WRONG_USAGE else "error",
                    "message": well_formed(message),
                }
            )
    return code
