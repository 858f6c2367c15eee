"""A failure, for a reader who gets no traceback."""

from foureyes.domain.errors import FoureyesError


def in_words(error: Exception) -> str:
    return str(error) if isinstance(error, FoureyesError | OSError) else f"{error!r}. That is a bug in foureyes."
