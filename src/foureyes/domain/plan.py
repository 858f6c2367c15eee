"""A plan, and how far the change meets its requirements."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from foureyes.domain.answers import Coverage, PlanAnswer

MAX_REPLIES = 3


class Requirement(Struct, frozen=True):
    id: str
    text: str
    state: Literal["unchecked", "met", "unmet", "waived"] = "unchecked"
    evidence: str = ""

    @property
    def blocks(self) -> bool:
        return self.state in ("unchecked", "unmet")


class Reply(Struct, frozen=True):
    """A person's answer to the Planner's questions."""

    questions: tuple[str, ...]
    text: str


class Plan(Struct, frozen=True, kw_only=True):
    summary: str
    steps: tuple[str, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    assumptions: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    critique: tuple[str, ...] = ()
    source: str | None = None  # the text of a plan that was written elsewhere
    replies: tuple[Reply, ...] = ()


def plan_from(answer: PlanAnswer, source: str | None, replies: tuple[Reply, ...]) -> Plan:
    questions = tuple(question for question in answer.questions if question.strip())
    # So that planning ends, questions past the limit are only listed.
    may_ask = len(replies) < MAX_REPLIES
    return Plan(
        summary=answer.summary,
        steps=tuple(answer.steps),
        requirements=tuple(Requirement(f"R{n}", text) for n, text in enumerate(answer.requirements, 1)),
        assumptions=(*answer.assumptions, *(() if may_ask else (f"Unanswered: {q}" for q in questions))),
        questions=questions if may_ask else (),
        critique=tuple(answer.critique),
        source=source,
        replies=replies,
    )


def cover(requirements: Iterable[Requirement], coverage: Iterable[Coverage], edited: bool) -> tuple[Requirement, ...]:
    """Apply the Reviewer's word; `unmet` wins a tie. An earlier word holds only if nothing was `edited` since."""
    said = {c.id.strip().upper(): c for c in sorted(coverage, key=lambda c: c.status == "unmet")}

    def covered(requirement: Requirement) -> Requirement:
        if requirement.state == "waived":
            return requirement
        if word := said.get(requirement.id):
            return replace(requirement, state=word.status, evidence=word.evidence)
        return Requirement(requirement.id, requirement.text) if edited and requirement.state == "met" else requirement

    return tuple(map(covered, requirements))
