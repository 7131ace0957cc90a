"""Texts with the same words in other roles, which no bag of words can tell apart."""

from collections import Counter
from itertools import combinations, pairwise

from wordmover_engine.verdict import lexicon
from wordmover_engine.verdict.alignment import Alignment, Conflict, Leftover
from wordmover_engine.verdict.reading import END, START, Reading, Word

_THING_WEIGHT = 5.0


def swapped_roles(pair: Alignment) -> Conflict | None:
    """Two things change places, or keep them while the voice turns passive."""
    if conflict := _passive(pair.unshared[0], pair.a, pair.b) or _mirror(_passive(pair.unshared[1], pair.b, pair.a)):
        return conflict
    if [stem for stem in pair.a.stem_list if stem in pair.b.stems] == [
        stem for stem in pair.b.stem_list if stem in pair.a.stems
    ]:
        return None
    blocks = _shared_blocks(pair.a, pair.b)
    return _reversed_blocks(pair, blocks) or _traded_places(pair) if len(blocks) > 1 else None


def _traded_places(pair: Alignment) -> Conflict | None:
    """Each of two words has taken over the other's neighbour, and they are not merely listed together."""
    first, second = (
        [word for word in text.words if word.stem in other.stems and word.text not in lexicon.FILLERS]
        for text, other in ((pair.a, pair.b), (pair.b, pair.a))
    )
    stems, others = ([START, *(word.stem for word in side), END] for side in (first, second))
    things = [
        (place, others.index(word.stem))
        for place, word in enumerate(first, 1)
        if word.weight > _THING_WEIGHT and _is_thing([word]) and stems.count(word.stem) == others.count(word.stem) == 1
    ]
    for (x, x_there), (y, y_there) in combinations(things, 2):
        between = stems[x + 1 : y]
        if y_there + 1 < x_there and between and lexicon.SYMMETRIC.isdisjoint(between):
            traded = [
                stems[x + side] == others[y_there + side] and stems[y + side] == others[x_there + side]
                for side in (-1, 1)
            ]
            if any(traded):
                words = [first[x - 1].text, first[y - 1].text]
                return Conflict("roles", words, words[::-1])
    return None


def _reversed_blocks(pair: Alignment, blocks: list[tuple[int, list[Word]]]) -> Conflict | None:
    """X P Y against Y P X, or two names side by side in the other order."""
    for first, last in ((i, j) for i in range(len(blocks)) for j in (i + 1, i + 2) if j < len(blocks)):
        run = blocks[first : last + 1]
        if all(y_start + len(y) == x_start for (x_start, _), (y_start, y) in pairwise(run)):
            x, y = run[0][1], run[-1][1]
            between = [word for _, block in run[1:-1] for word in block]
            if between:
                swapped = _is_thing(x) and _is_thing(y) and not any(w.text in lexicon.SYMMETRIC for w in between)
            else:
                swapped = len(x) == len(y) == 1 and x[0].name and y[0].name and not any(pair.new)
            if swapped:
                words = [word.text for word in (*x, *between, *y)]
                return Conflict("roles", words, [word.text for word in (*y, *between, *x)])
    return None


def _shared_blocks(a: Reading, b: Reading) -> list[tuple[int, list[Word]]]:
    """The shared words of `a`, in runs that `b` has too, each with its start among the shared words of `b`."""
    places: dict[str, list[int]] = {}
    counts = Counter(word.stem for word in a.words)
    shared = 0
    for word in b.words:
        if len(places.get(word.stem, ())) < counts[word.stem]:
            places.setdefault(word.stem, []).append(shared)
            shared += 1
    blocks: list[tuple[int, list[Word]]] = []
    for word in a.words:
        if free := places.get(word.stem):
            place = free.pop(0)
            if blocks and blocks[-1][0] + len(blocks[-1][1]) == place:
                blocks[-1][1].append(word)
            else:
                blocks.append((place, [word]))
    return blocks


def _is_thing(block: list[Word]) -> bool:
    return len(block) <= 4 and any(w.noun or w.text.isascii() or w.text in "我你他她它" for w in block)


def _passive(unshared: list[Leftover], text: Reading, other: Reading) -> Conflict | None:
    stems = other.stem_list[:-1]
    for left in unshared:
        if left.word.text in lexicon.PASSIVES and left.after in stems and left.before in stems:
            verb, agent = text.words[left.position - 1], text.words[left.position + 1]
            passive = verb.text.endswith(("ed", "en", "ght")) if left.word.text.isascii() else agent.noun
            if passive and not agent.numeric and stems.index(left.after) < stems.index(left.before):
                return Conflict("roles", [verb.text, left.word.text, agent.text], [verb.text, agent.text])
    return None


def _mirror(conflict: Conflict | None) -> Conflict | None:
    return conflict and Conflict(conflict.kind, conflict.words_b, conflict.words_a)
