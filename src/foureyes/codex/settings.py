"""How a thread is opened."""

import os
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, TypedDict

from msgspec import Struct

from foureyes.codex.asking import ApprovalHandler, QuestionHandler

StrPath = str | os.PathLike[str]


class ThreadOptions(TypedDict, total=False):
    """The keyword arguments that `start_thread` and `resume_thread` share.

    model, effort: By default, those of the user's Codex configuration.
    deny: Paths that commands in a read-only thread can't read.
    writable: Let the model write in the working directory, with the user's own Codex settings in force.
    config: Codex settings for this thread. They can't undo read-only.
    on_question: Answers the model's clarifying questions. Without it the model can ask none.
    on_approval: Decides whether a writable thread may go beyond its sandbox. Without it, it may not.
    """

    model: str | None
    effort: str | None
    deny: Sequence[StrPath]
    writable: bool
    config: Mapping[str, Any] | None
    on_question: QuestionHandler | None
    on_approval: ApprovalHandler | None


class Settings(Struct, kw_only=True):
    """A thread's options. Codex forgets most of them, so they are sent again with every resume and fork."""

    cwd: Path
    ephemeral: bool
    model: str | None = None
    effort: str | None = None
    deny: Sequence[StrPath] = ()
    writable: bool = False
    config: Mapping[str, Any] | None = None
    on_question: QuestionHandler | None = None
    on_approval: ApprovalHandler | None = None

    def __post_init__(self) -> None:
        # Codex accepts any folder, and then every command fails.
        if not self.cwd.is_dir():
            raise NotADirectoryError(f"A thread can't work in {self.cwd}, which is not a folder.")
        if isinstance(self.deny, str | os.PathLike):
            raise TypeError("`deny` must be a list of paths, not one path.")
        self.deny = [self.cwd / Path(path).expanduser() for path in self.deny]
        if self.writable and self.deny:
            raise ValueError("`deny` works only in a read-only thread. Leave out `deny` or `writable`.")
        if self.on_approval and not self.writable:
            raise ValueError("A read-only thread approves nothing. Leave out `on_approval`, or pass writable=True.")

    def params(self, sandbox: Mapping[str, Any]) -> dict[str, Any]:
        """The parameters that open the thread, given those of its sandbox, which win over the caller's `config`."""
        theirs, ours = self.config or {}, sandbox.get("config", {})
        # Codex applies the keys in no fixed order, so a table and a key inside it would overwrite each other by chance.
        for key, own in product(theirs, ours):
            if key.startswith(f"{own}.") or own.startswith(f"{key}."):
                raise ValueError(
                    f"The setting {key!r} overlaps {own!r}, which keeps the thread read-only. "
                    'Leave it out, or name each setting in it by its dotted key, as in "features.name".'
                )
        config = {**theirs, **ours}
        if self.effort:
            config["model_reasoning_effort"] = self.effort
        if self.on_question:
            config["features.default_mode_request_user_input"] = True
            config["tools.experimental_request_user_input.enabled"] = True
        return {**sandbox, "model": self.model, "config": config}

    def writable_sandbox(self) -> dict[str, Any]:
        policy = "on-request" if self.on_approval else "never"
        return {"cwd": self.cwd, "sandbox": "workspace-write", "approvalPolicy": policy, "approvalsReviewer": "user"}
