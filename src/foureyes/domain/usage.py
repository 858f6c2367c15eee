"""What the model was paid for."""

from msgspec import Struct


class Usage(Struct, frozen=True):
    """Model turns and tokens. `cached` is the part of `input` that the provider had cached."""

    turns: int = 0
    input: int = 0
    cached: int = 0
    output: int = 0

    @property
    def tokens(self) -> int:
        return self.input + self.output

    @property
    def cached_share(self) -> float:
        return self.cached / self.input if self.input else 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.turns + other.turns, self.input + other.input, self.cached + other.cached, self.output + other.output
        )
