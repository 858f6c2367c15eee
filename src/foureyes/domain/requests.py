"""What a job can be asked to do. A request is stored, so that another process can run or resume it."""

from msgspec import Struct

from foureyes.domain.plan import Reply


class Request(Struct, frozen=True, kw_only=True, tag_field="job"):
    model: str | None = None
    effort: str | None = None


class ReviewRequest(Request, frozen=True, kw_only=True, tag="review"):
    scope: tuple[str, ...] = ()  # paths from the root; none means everything
    base: str | None = None
    staged: bool = False
    commit: str | None = None
    branch: str | None = None
    focus: str = ""
    checks: tuple[str, ...] = ()
    new: bool = False

    @property
    def subject(self) -> str:
        """What is reviewed, if not the working tree. Each subject has its own workflow."""
        if self.commit:
            return f"commit {self.commit}"
        if self.branch:
            return f"branch {self.branch}"
        return "staged" if self.staged else ""


class PlanRequest(Request, frozen=True, kw_only=True, tag="plan"):
    task: str = ""
    source: str | None = None  # a plan written elsewhere, to critique and adopt
    replies: tuple[Reply, ...] = ()


class RunRequest(Request, frozen=True, kw_only=True, tag="run"):
    task: str
    executor: str
    checks: tuple[str, ...] = ()
    replies: tuple[Reply, ...] = ()
    approved: bool = False


AnyRequest = ReviewRequest | PlanRequest | RunRequest
