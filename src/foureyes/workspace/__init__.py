"""What gets reviewed: the working tree as a git tree id, its base, and the change between two trees.

Everything here is synchronous, and safe to call from several threads and processes at once.
"""

from foureyes.domain.change import Base, FileChange
from foureyes.workspace.git import git_program
from foureyes.workspace.limits import ChangeTooLarge
from foureyes.workspace.prune import prune_snapshots
from foureyes.workspace.workspace import Workspace

__all__ = ["Base", "ChangeTooLarge", "FileChange", "Workspace", "git_program", "prune_snapshots"]
