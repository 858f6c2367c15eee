"""How much a job takes on. docs/limits.md states each of these."""

MAX_CHANGE_BYTES = 20_000_000
PART_BYTES = 250_000  # of diff in one prompt: about a third of the model's context
MAX_TEXT_BYTES = 100_000  # a task, plan, answer, focus, dispute or reason
MAX_RULES_BYTES = 64_000  # of AGENTS.md files
CHECK_OUTPUT_CHARACTERS = 12_000
