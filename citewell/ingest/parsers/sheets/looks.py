"""Whether a cell's text can be seen."""

from dataclasses import dataclass

Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)

_FAINTEST_CONTRAST = 10
_SMALLEST_POINTS = 2


@dataclass(frozen=True, slots=True)
class Look:
    ink: Colour | None = None
    """None if the program chooses it, which it does so that the text shows."""
    paper: Colour | None = WHITE
    """None if it is not one plain colour."""
    points: float = 10
    bold: bool = False

    @property
    def visible(self) -> bool:
        if self.points < _SMALLEST_POINTS:
            return False
        if self.ink is None or self.paper is None:
            return True
        return any(abs(a - b) >= _FAINTEST_CONTRAST for a, b in zip(self.ink, self.paper, strict=True))


def colour(digits: str) -> Colour | None:
    """From `RRGGBB`, after any `#` or alpha."""
    try:
        red, green, blue = bytes.fromhex(digits[-6:])
    except ValueError:
        return None
    return red, green, blue
