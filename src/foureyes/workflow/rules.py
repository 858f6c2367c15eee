"""The project's rules for a Planner or Reviewer. They come from the base, so a change can't set its own."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from foureyes.workflow.carrying import read_sources
from foureyes.workflow.job import Job
from foureyes.workflow.limits import MAX_RULES_BYTES


def rules_for(job: Job, paths: Iterable[str]) -> dict[str, str]:
    """The rules for these paths by where they are written, outermost first."""
    folders = {PurePosixPath(), *(folder for path in paths for folder in PurePosixPath(path).parents)}
    files = read_sources(job.project.workspace, job.workflow.footing.tree, (str(f / "AGENTS.md") for f in folders))
    rules, room = {"Settings": job.settings.instructions}, MAX_RULES_BYTES
    for path in sorted(files, key=lambda path: (path.count("/"), path)):
        if (size := len(files[path].text.encode())) > room:
            job.notice(f"{path} was not sent: the rules are limited to {MAX_RULES_BYTES // 1000} KB.")
            continue
        rules[path] = "\n".join(files[path].text.removeprefix("\ufeff").splitlines())
        room -= size
    return rules
