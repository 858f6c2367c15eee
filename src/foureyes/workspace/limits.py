"""Every bound on what a workspace reads, copies and reports."""

from foureyes.domain.errors import UsageError


class ChangeTooLarge(UsageError):
    """The change is past one of these limits, or the caller's."""


MIB = 1024 * 1024

# A larger file is known only by its digest.
MAX_FILE_BYTES = 10 * MIB
# Past either of these a snapshot is refused before it copies anything.
MAX_UNTRACKED_FILES = 100_000
MAX_UNTRACKED_BYTES = 1024 * MIB
# How often a snapshot starts over because another git command rewrote the index under it.
SNAPSHOT_ATTEMPTS = 5
GIT_SECONDS = 300

# Finding edited renames compares every added file with every deleted one, so it stops at this many of each.
MAX_RENAME_CANDIDATES = 1000
MAX_NEWLY_IGNORED = 100
# Longer lists of paths stay off the command line, which holds 32,767 characters on Windows.
MAX_ARGUMENT_BYTES = 16_000

# Secrets are learned from this much of a credential file, and a copy of it is known by as much.
MAX_CREDENTIAL_BYTES = 256 * 1024
# The search for credentials reads this many entries of ignored folders, shallowest first.
MAX_IGNORED_ENTRIES = 5000
# Shorter values would match ordinary words and numbers.
MIN_SECRET_LENGTH = 6

# Text has fewer control characters than this share of its first bytes. Compressed data has about a tenth.
MAX_CONTROL_SHARE = 0.02
BINARY_SAMPLE_BYTES = 64 * 1024

# A file written this recently can be written again with no change to its timestamps.
FINE_CLOCK_TICK_NS = 20_000_000
COARSE_CLOCK_TICK_NS = 2_000_000_000
# Pruning spares a snapshot this fresh, since its caller may not have recorded it yet.
PRUNE_GRACE_SECONDS = 600
