"""What is found about a near pair, and how it is put in words."""

from typing import Literal, NamedTuple

Relation = Literal["identical", "same", "covered", "overlap", "different"]
Side = Literal["a", "b"]

DUPLICATE, UNREAD = "duplicate", "unread"
_WORDS_QUOTED, _LONGEST_WORD = 30, 80


class Conflict(NamedTuple):
    kind: str
    heading: str
    words_a: list[str]
    words_b: list[str]


class Verdict(NamedTuple):
    """`kind` is `duplicate` if one of the two may go, or else says what keeps them apart.

    `relation` is None if it is unsure, and `fuller` is the side that covers the other.
    """

    kind: str
    relation: Relation | None
    confidence: float
    heading: str
    words_a: list[str]
    words_b: list[str]
    fuller: Side | None = None
    # Further words that differ, besides those that decided.
    besides: tuple[list[str], list[str]] | None = None
    # In a record, the field that it concerns.
    field: str = ""

    @property
    def duplicate(self) -> bool:
        return self.kind == DUPLICATE

    @property
    def reason(self) -> str:
        """The words of side a come first. With an empty heading, it tells what b does to a."""
        return f"in {self.field.replace(': ', ' ')}, {self._told}" if self.field else self._told

    @property
    def _told(self) -> str:
        first, second = _quoted(self.words_a), _quoted(self.words_b)
        if not (first or second):
            return self.heading
        if not self.heading:
            return (
                f"reworded: {first} / {second}"
                if first and second
                else f"adds: {second}"
                if second
                else f"omits: {first}"
            )
        told = f"{self.heading}: {first or '(none)'} / {second or '(none)'}"
        if self.besides and any(self.besides):
            return f"{told}; also {' / '.join(_quoted(side) or '(none)' for side in self.besides)}"
        return told

    def mirrored(self) -> Verdict:
        return self._replace(
            words_a=self.words_b,
            words_b=self.words_a,
            fuller=self.fuller and ("b" if self.fuller == "a" else "a"),
            besides=self.besides and (self.besides[1], self.besides[0]),
        )


IDENTICAL = Verdict(DUPLICATE, "identical", 1.0, "identical text", [], [])
VOUCHED = Verdict(DUPLICATE, "same", 1.0, "reviewed: a duplicate", [], [])


def mirrored_reason(reason: str) -> str:
    """The reason of a duplicate, told from its other side."""
    heading, colon, words = reason.partition(": ")
    field, comma, heading = heading.rpartition(", ")
    heading = field + comma + {"adds": "omits", "omits": "adds"}.get(heading, heading)
    return heading + colon + " / ".join(words.split(" / ")[::-1])


def _quoted(words: list[str]) -> str:
    shown = " ".join(
        word if len(word) <= _LONGEST_WORD else f"{word[:_LONGEST_WORD]}…" for word in words[:_WORDS_QUOTED]
    )
    shown = f" {shown} ".replace(" / ", " ∕ ").strip()  # The plain slash parts the two sides.
    return f"{shown} and {len(words) - _WORDS_QUOTED:,} more" if len(words) > _WORDS_QUOTED else shown
