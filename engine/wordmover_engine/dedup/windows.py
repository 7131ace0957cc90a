"""Where the copies of each text have gone. With a window, a text may have a home in each stretch of time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wordmover_engine.verdict.verdict import IDENTICAL


class Placement(NamedTuple):
    """Under which `kept` row a row stands, and why."""

    kept: int
    distance: float
    reason: str
    confidence: float
    relation: str | None

    @classmethod
    def of_copy(cls, kept: int) -> Placement:
        return cls(kept, 0.0, IDENTICAL.reason, IDENTICAL.confidence, IDENTICAL.relation)


class Homes:
    def __init__(self, times: Sequence[float], window: float | None) -> None:
        self._times, self._window = times, window
        # By text, and by the stretch of one window's length in which the kept row lies.
        self._homes: dict[tuple[int, int], list[Placement]] = defaultdict(list)

    def _stretch(self, row: int) -> int:
        return int(self._times[row] // self._window) if self._window else 0

    def within_window(self, row: int, other: int) -> bool:
        return not self._window or abs(self._times[row] - self._times[other]) <= self._window

    def add(self, text: int, home: Placement) -> None:
        self._homes[text, self._stretch(home.kept)].append(home)

    def is_home_for_good(self, text: int) -> bool:
        """Without a window, one home serves all copies."""
        return not self._window and bool(self._homes.get((text, 0)))

    def of(self, text: int, row: int, latest_first: bool = False) -> Iterator[Placement]:
        """The text's homes that are close enough in time to the row."""
        stretch = self._stretch(row)
        for near in (stretch, stretch - 1, stretch + 1) if self._window else (0,):
            homes = self._homes.get((text, near), ())
            yield from (
                home for home in (reversed(homes) if latest_first else homes) if self.within_window(home.kept, row)
            )
