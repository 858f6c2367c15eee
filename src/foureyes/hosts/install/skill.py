"""The skill that tells the agent when to plan and review."""

from pathlib import Path

from foureyes.hosts.install.files import File
from foureyes.hosts.install.host import When

SIGNATURE = "<!-- Written by foureyes."

OCCASIONS: dict[When, str] = {
    "complex": "Use it for a change that spans several files, needs a design decision or is risky, and when asked to.",
    "always": "Use it for every change to the code.",
    "off": "Use it only when the user asks for it.",
}


def skill_text(when: When) -> str:
    return Path(__file__).with_name("skill.md").read_text(encoding="utf-8").format(when=OCCASIONS[when])


def skill_file(host_folder: Path, when: When | None) -> File:
    def rewrite(text: str) -> str:
        if not text or SIGNATURE in text:
            return skill_text(when) if when else ""
        if when:
            raise ValueError("it is a skill of your own, with the name that ours needs")
        return text

    return File(host_folder / "skills" / "foureyes" / "SKILL.md", rewrite, our_part=str)
