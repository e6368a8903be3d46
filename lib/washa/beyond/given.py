"""What a user may already know about a recording that is to be indexed."""

from collections.abc import Callable
from dataclasses import dataclass

from washa.core import InputError
from washa.turns import Turns


@dataclass(frozen=True)
class Given:
    """Each is optional."""

    speakers: int | None = None
    turns: Callable[[float], Turns] | None = None  #: from the recording's length, which they must fit, to the turns
    chair: tuple[float, float] | None = None  #: seconds in which the chair speaks alone

    def __post_init__(self) -> None:
        if self.speakers is not None and self.speakers < 1:
            raise InputError(f"the number of speakers must be 1 or more, not {self.speakers}")
        if self.chair and not 0 <= self.chair[0] <= self.chair[1] - 0.5:
            raise InputError("the chair's stretch must end at least half a second after it starts")

    def check(self, n_turns: int, duration_s: float) -> None:
        """Refuse what the recording rules out."""
        if self.speakers and self.speakers > n_turns:
            raise InputError(f"{self.speakers} speakers are more than the {n_turns} turns that there are")
        if self.chair and self.chair[1] > duration_s:
            raise InputError(f"the chair's stretch lies past the end of the audio, at {duration_s:.2f} s")
