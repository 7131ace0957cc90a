"""What is certain about two short texts: that they conflict, or that no difference is left."""

from collections import Counter
from itertools import product

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from wordmover_engine.verdict.difference import Difference
from wordmover_engine.verdict.numbers import Number
from wordmover_engine.verdict.verdict import Conflict
from wordmover_engine.verdict.wording import Wording

_LONGEST_ROLE = 4
_NEIGHBOURHOOD = 2
_SHORTEST_LOOK_ALIKE, _LOOK_ALIKE_EDITS = 4, 2


def conflict(pair: Difference) -> Conflict | None:
    return (
        number_conflict(pair.a, pair.b)
        or _symbols(pair)
        or _codes(pair)
        or _negation(pair)
        or _roles(pair)
        or _look_alikes(pair)
        or _stage(pair)
    )


def says_the_same(pair: Difference) -> bool:
    """For a pair without a conflict."""
    return pair.a.gist == pair.b.gist and pair.a.asks == pair.b.asks and pair.a.symbols == pair.b.symbols


def has_own_figure(text: Wording, other: Wording) -> bool:
    """Then it says more than the other text, or something else."""
    return any(number.value not in other.values and not number.weak for number in text.numbers)


def _written(text: Wording, numbers: list[Number]) -> list[str]:
    return [text.folded[number.start : number.stop] for number in numbers]


def number_conflict(a: Wording, b: Wording) -> Conflict | None:
    if not (a.numbers and b.numbers):
        return None
    if found := _replaced(a, b) or _other_unit(a.numbers, b.numbers) or _reordered(a, b):
        heading = {"number": "numbers", "day": "days", "month": "months", "time": "times"}[found[0][0].kind]
        kind = "number" if heading == "numbers" else "date"
        return Conflict(kind, f"different {heading}", _written(a, found[0]), _written(b, found[1]))
    return None


def _unmatched(mine: list[Number], theirs: list[Number]) -> list[Number]:
    available, unmatched = [number.value for number in theirs], []
    for number in mine:
        if number.value in available:
            available.remove(number.value)
        else:
            unmatched.append(number)
    return unmatched


def _replaced(a: Wording, b: Wording) -> tuple[list[Number], list[Number]] | None:
    """Numbers that only one side has, in the same role. In other roles they may be details of one event."""

    def alike(x: Number, y: Number) -> bool:
        if x.kind != y.kind:
            return False
        before, after = (
            {text.folded[max(n.start - _NEIGHBOURHOOD, 0) : n.start] for text, n in ((a, x), (b, y))},
            {text.folded[n.stop : n.stop + _NEIGHBOURHOOD] for text, n in ((a, x), (b, y))},
        )
        if x.weak or y.weak:
            return x.kind == "time" or len(before) == len(after) == 1
        return x.kind != "number" or len(before) == 1 or len(after) == 1 or bool(x.unit and x.unit == y.unit)

    only_a, only_b = _unmatched(a.numbers, b.numbers), _unmatched(b.numbers, a.numbers)
    return next((([x], [y]) for x, y in product(only_a, only_b) if alike(x, y)), None)


def _other_unit(first: list[Number], second: list[Number]) -> tuple[list[Number], list[Number]] | None:
    measured = {(x.value, x.unit) for x in first}
    for x in first:
        twins = [y for y in second if y.value == x.value] if x.unit else []
        if twins and all(y.unit and (y.value, y.unit) not in measured for y in twins):
            return [x], twins[:1]
    return None


def _reordered(a: Wording, b: Wording) -> tuple[list[Number], list[Number]] | None:
    """The same numbers in another order, as in 3-1 and 1-3, unless each took its own unit or word along."""
    if len(a.numbers) != len(b.numbers) or a.values != b.values:
        return None
    moved = [(x, y) for x, y in zip(a.numbers, b.numbers, strict=True) if x.value != y.value]
    for x, y in moved:
        if (x.kind, x.unit, a.folded[x.stop : x.stop + 3]) == (y.kind, y.unit, b.folded[y.stop : y.stop + 3]):
            return [x for x, _ in moved], [y for _, y in moved]
    return None


def _only(mine: list[str], theirs: list[str]) -> list[str]:
    return list(Counter(mine) - Counter(theirs))


def _symbols(pair: Difference) -> Conflict | None:
    a, b = pair.a, pair.b
    if a.cased != b.cased:
        first, second = _in_other_case(a, b), _in_other_case(b, a)
        if first or second:
            return Conflict("symbol", "different case", first or [second[0].upper()], second or [first[0].upper()])
    if a.symbols == b.symbols:
        return None
    first, second = _only(a.symbols, b.symbols), _only(b.symbols, a.symbols)
    if (first and second) or (a.gist == b.gist and all(symbol < "\u2500" for symbol in first + second)):
        return Conflict(
            "symbol", "different symbols", *((first, second) if first or second else (a.symbols, b.symbols))
        )
    return None


def _in_other_case(text: Wording, other: Wording) -> list[str]:
    return [part for part in text.cased if part not in other.cased and part.casefold() in other.folded]


def _codes(pair: Difference) -> Conflict | None:
    first, second = (
        [code for code in x.codes if not y.has_code(code)] for x, y in ((pair.a, pair.b), (pair.b, pair.a))
    )
    if not (first and second):
        first, second = ([w.written for w in side if len(w.plain) == 1 and w.plain.isascii()] for side in pair.new)
        if len(first) != len(pair.new[0]) or len(second) != len(pair.new[1]):
            return None
    return Conflict("name", "different identifiers", first, second) if first and second else None


def _negation(pair: Difference) -> Conflict | None:
    """One text is the other with a negation put in."""
    if len(pair.a.negations) == len(pair.b.negations):
        return None
    first, second = ([word for word in side if not word.negation] for side in pair.new)
    if first or second or abs(len(pair.a.content) - len(pair.b.content)) > 1:
        return None
    return Conflict("negation", "different negation", pair.a.negations, pair.b.negations)


def _look_alikes(pair: Difference) -> Conflict | None:
    """One word of the dictionary in place of another that is spelled much like it. The reader would see a slip."""
    if not len(pair.new[0]) == len(pair.new[1]) == 1:
        return None
    ([x], [y]), language = pair.new, pair.a.language
    shorter = min(len(x.plain), len(y.plain))
    if shorter < _SHORTEST_LOOK_ALIKE or Levenshtein.distance(x.plain, y.plain) > min(shorter // 3, _LOOK_ALIKE_EDITS):
        return None
    if (
        language.knows(x.written)
        and language.knows(y.written)
        and language.respelled(x.plain) != language.respelled(y.plain)
    ):
        return Conflict("wording", "different words", [x.written], [y.written])
    return None


def _stage(pair: Difference) -> Conflict | None:
    """One statement is the other with a word such as `may` put in."""
    first, second = ([word.written for word in side] for side in pair.new)
    if bool(first) == bool(second) or pair.a.asks or not pair.a.language.modals.issuperset(first + second):
        return None
    return None if pair.b.asks else Conflict("wording", "different stage", first, second)


def _roles(pair: Difference) -> Conflict | None:
    """X P Y against Y P X, where P is no word such as `and`."""
    if any(pair.new):
        return None
    first, second = ([word.plain for word in side.content] for side in (pair.a, pair.b))
    start, end = Prefix.similarity(first, second), Postfix.similarity(first, second)
    first, second = first[start : len(first) - end], second[start : len(second) - end]
    for x, y in product(range(1, _LONGEST_ROLE + 1), repeat=2):
        between = first[x:-y]
        if between and first[-y:] + between + first[:x] == second and pair.a.language.symmetric.isdisjoint(between):
            return Conflict("roles", "swapped roles", *([word.strip() for word in side] for side in (first, second)))
    return None
