"""The shapes that the model must answer in. The strict schema requires every field, those with defaults too."""

from typing import Literal

from msgspec import Struct

from foureyes.domain.findings import Severity


class Reported(Struct, frozen=True):
    severity: Severity
    title: str
    body: str
    file: str
    line: int | None
    regression: bool = False


class Ruling(Struct, frozen=True):
    id: str
    status: Literal["fixed", "open", "withdrawn"]
    reason: str = ""


class Coverage(Struct, frozen=True):
    id: str
    status: Literal["met", "unmet"]
    evidence: str = ""


class ReviewAnswer(Struct, frozen=True):
    findings: list[Reported]
    rulings: list[Ruling]
    summary: str
    complete: bool
    requirements: list[Coverage] = []
    test_gaps: list[str] = []


class PlanAnswer(Struct, frozen=True):
    summary: str
    steps: list[str]
    requirements: list[str]
    assumptions: list[str]
    questions: list[str]
    critique: list[str] = []
