"""Errors whose message is meant for the user: it says what happened and what to do."""

WRONG_USAGE = 2
NOT_REVIEWED = 3


class FoureyesError(Exception):
    """The job could not be done. The command line exits with 3."""


class UsageError(FoureyesError):
    """The request or the configuration is wrong, and retrying won't help. The command line exits with 2."""
