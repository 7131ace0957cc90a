"""Differences that make two texts say different things, however close their distance."""

from collections import Counter
from itertools import product

from wordmover_engine.verdict import lexicon
from wordmover_engine.verdict.alignment import Alignment, Conflict, Leftover, same_place, spellings
from wordmover_engine.verdict.numbers import Number
from wordmover_engine.verdict.reading import END, Reading
from wordmover_engine.verdict.roles import swapped_roles

# A reprint of a long text may differ in one fact per this many words, and in this share of its facts.
LONG_TEXT_WORDS = 40
_SLIP_SHARE = 0.2
# A text with this share of numbers is a table, and its numbers are what it says.
_TABLE_SHARE = 0.2
_CLAUSE_WORDS = 4
_CONTENT_WEIGHT = 3.5


def slips_allowed(words: int, facts: int) -> int:
    return min(words // LONG_TEXT_WORDS, int(facts * _SLIP_SHARE))


def number_conflict(a: Reading, b: Reading, words: int) -> Conflict | None:
    if not a.numbers or not b.numbers:
        return None
    if a.values != b.values:
        only_a, only_b = _unmatched(a.numbers, b.values), _unmatched(b.numbers, a.values)
        count = min(len(a.numbers), len(b.numbers))
        if min(len(only_a), len(only_b)) > (0 if count > words * _TABLE_SHARE else slips_allowed(words, count)):
            return Conflict("number", only_a, only_b)
    if words >= LONG_TEXT_WORDS:
        return None
    first, second = ([n for n in x.numbers if n.value in y.values] for x, y in ((a, b), (b, a)))
    measured = {(x.value, x.measure) for x in first}
    for x in first:
        twins = [y for y in second if y.value == x.value]
        if x.measure and all(y.measure and (y.value, y.measure) not in measured for y in twins):
            return Conflict("number", [x.written + x.unit], [twins[0].written + twins[0].unit])
    # The same numbers in another order, as in 3-1 and 1-3, unless each took its own unit along.
    if len(first) == len(second):
        moved = [(x, y) for x, y in zip(first, second, strict=True) if x.value != y.value]
        if any(x.unit == y.unit and x.value.isascii() and y.value.isascii() for x, y in moved):
            return Conflict("number", [x.written for x, _ in moved], [y.written for _, y in moved])
    return None


def _unmatched(numbers: list[Number], values: list[str]) -> list[str]:
    available = Counter(values) if len(values) > 1 else {values[0]: 1}
    unmatched = []
    for number in numbers:
        if available.get(number.value):
            available[number.value] -= 1
        else:
            unmatched.append(number.written)
    return unmatched


def word_conflict(pair: Alignment, words: int) -> Conflict | None:
    if words >= LONG_TEXT_WORDS:
        return _long_text_conflict(pair, words)
    return _name(pair) or _negation(pair) or _opposite(pair) or swapped_roles(pair)


def _long_text_conflict(pair: Alignment, words: int) -> Conflict | None:
    names = [spellings(left for left in side if left.word.name) for side in pair.new]
    known = min(len({word.text for word in text.words if word.name}) for text in (pair.a, pair.b))
    if min(map(len, names)) > slips_allowed(words, known):
        return Conflict("name", *names)
    # Where the texts are otherwise word for word, one turned word is no slip of a reprint.
    if max(map(len, pair.unshared)) <= 3:
        return _negation(pair) or _opposite(pair)
    return None


def _negations(text: Reading, other: Reading, mine: list[Leftover], theirs: list[Leftover]) -> list[tuple[str, str]]:
    """Each negating word that bears on the shared text, with the shared word that follows closely, if any."""
    found = []
    for position, word in enumerate(text.words):
        if not word.negation:
            continue
        following = text.words[position + 1 : position + 3]
        scope = next((later.stem for later in following if later.stem in other.stems), "")
        here = [left for left in mine if left.position == position]
        if here and not scope and not any(same_place(here[0], left) for left in theirs):
            clause = sum(left.after == here[0].after and left.before == here[0].before for left in mine)
            if clause >= _CLAUSE_WORDS:
                continue
        found.append((word.text, scope))
    return found


def _negation(pair: Alignment) -> Conflict | None:
    if not (pair.a.negated or pair.b.negated):
        return None
    first = _negations(pair.a, pair.b, *pair.unshared)
    second = _negations(pair.b, pair.a, *pair.unshared[::-1])
    scopes = [sorted(scope for _, scope in side) for side in (first, second)]
    moved = all(scopes[0]) and all(scopes[1]) and scopes[0] != scopes[1] and not any(pair.new)
    if len(first) != len(second) or moved:
        return Conflict("negation", [text for text, _ in first], [text for text, _ in second])
    return None


def _opposite(pair: Alignment) -> Conflict | None:
    first, second = pair.unshared
    for x, y in product(_on_a_scale(first, pair.b), _on_a_scale(second, pair.a)):
        close = same_place(x, y)
        weighty = min(x.word.weight, y.word.weight) > _CONTENT_WEIGHT
        if (close or weighty) and lexicon.are_opposed(x.word.stem, y.word.stem, by_characters=close):
            return Conflict("opposite", [x.word.text], [y.word.text])
    for x, y in product(first, second) if any(left.word.opposes for left in first + second) else ():
        if y.word.stem in x.word.opposes or x.word.stem in y.word.opposes:
            return Conflict("opposite", [x.word.text], [y.word.text])
    return None


def _on_a_scale(side: list[Leftover], other: Reading) -> list[Leftover]:
    """A name that the other text has too, in a longer form, opposes nothing there: 山东 and 山东省西部."""
    return [left for left in side if left.word.on_a_scale and not (left.word.name and left.word.text in other.joined)]


def _qualifiers(side: list[Leftover], text: Reading) -> list[str]:
    """Those that stand right before a shared word."""
    found = (left for left in side if left.word.stem in lexicon.QUALIFIERS)
    return spellings(left for left in found if text.stem_list[left.position + 1] == left.before != END)


def _name(pair: Alignment) -> Conflict | None:
    first, second = pair.new
    if (names_a := [x for x in first if x.word.name]) and (names_b := [y for y in second if y.word.name]):
        return Conflict("name", spellings(names_a), spellings(names_b))
    differing = pair.a.stems ^ pair.b.stems
    if not lexicon.QUALIFIERS.isdisjoint(differing):
        qualifiers = [_qualifiers(side, text) for side, text in zip(pair.new, (pair.a, pair.b), strict=True)]
        if bool(qualifiers[0]) != bool(qualifiers[1]):
            return Conflict("name", *qualifiers)
    if not lexicon.EDITIONS.isdisjoint(differing) and (pair.a.numbers or not pair.a.folded.isascii()):
        editions = [spellings(left for left in side if left.word.stem in lexicon.EDITIONS) for side in pair.new]
        return Conflict("name", *editions) if any(editions) else None
    return None
