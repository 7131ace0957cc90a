"""How likely a pair with no outright conflict is a duplicate: a logistic regression on what is left over.

`python -m benchmarks.fit_verdict` fits the weights.
"""

import json
import math
import re
from collections.abc import Sequence
from importlib.resources import files

from wordmover_engine.verdict.alignment import Alignment, Leftover, same_place
from wordmover_engine.verdict.reading import Reading, Word

WEIGHTS: dict[str, float] = json.loads(files(__package__).joinpath("weights.json").read_text())

CUTOFF = 0.66
# Below this, two texts plainly say different things: they are siblings, and never share a cluster.
SIBLING_CUTOFF = 0.3

_QUOTED = re.compile(r"[《“\"]([^《》“”\"]*)[》”\"]")
_TYPICAL_WEIGHT = 10.0
_MOST_PHRASES_LOST = 0.3
_REPLACED_FACTS_FACTOR = 2.0
_TABLE_NUMBERS = 12


def _novelty(distance: float) -> float:
    """0 for a synonym, 1 for an unrelated word."""
    return min(max((distance - 0.5) / 0.7, 0.0), 1.0)


def _unexplained(side: list[Leftover], distances: Sequence[Sequence[float]]) -> float:
    """The weight of the new words, less what similar new words on the other side account for."""
    if not distances:
        return sum([left.word.weight for left in side])
    return sum([left.word.weight * _novelty(min(row)) for left, row in zip(side, distances, strict=True)])


def _in_quotes(side: list[Leftover], text: Reading) -> bool:
    quoted = " ".join(_QUOTED.findall(text.folded))
    return bool(quoted) and any(left.word.text in quoted for left in side)


def _longest_run(unshared: list[Leftover], text: Reading) -> int:
    """Of shared words. A template leaves a long one, where a rewording scatters its changes."""
    longest, start = 0, 0
    for left in unshared:
        longest, start = max(longest, left.position - start), left.position + 1
    return max(longest, len(text.words) - start)


def _replacement_features(pair: Alignment, replaced: list[tuple[Word, Word, float]]) -> dict[str, float]:
    meaning = unrelated = noun = 0.0
    akin = False
    for x, y, distance in replaced:
        rarity = min(x.weight, y.weight) / _TYPICAL_WEIGHT
        meaning += rarity * _novelty(distance)
        unrelated = max(unrelated, rarity * (distance > 0.7))
        noun = max(noun, rarity * (x.noun and y.noun))
        akin = akin or (not x.text.isascii() and not set(x.text).isdisjoint(y.text))
    return {
        "replacement": bool(replaced),
        "replaced_meaning": meaning,
        "replaced_word_for_word": unrelated * (len(pair.new[0]) == len(pair.new[1]) == 1),
        "replaced_noun": noun,
        "replacement_shares_a_character": akin,
    }


def _extends(word: Word, theirs: list[Leftover]) -> bool:
    return len(word.text) > 2 and any(len(left.word.text) > 1 and left.word.text in word.text for left in theirs)


def features(pair: Alignment, siblings: int) -> dict[str, float]:
    """`siblings` counts the texts near either one that say something else: the sign of a template."""
    a, b, any_new, two_sided = pair.a, pair.b, any(pair.new), all(pair.new)
    distances = pair.distances
    weights = _unexplained(pair.new[0], distances), _unexplained(pair.new[1], list(zip(*distances, strict=True)))
    lesser, greater = sorted((weights[0] / a.weight, weights[1] / b.weight))
    replaced = pair.replacements()
    facing = (pair.new[0], pair.unshared[1]), (pair.new[1], pair.unshared[0])
    shared = [word for word in a.words if word.stem in b.stems]
    run = min(_longest_run(pair.unshared[0], a), _longest_run(pair.unshared[1], b))
    latin, kin = a.folded.isascii(), math.log1p(siblings)
    return {
        "bias": 1.0,
        "new_words": any_new,
        "lesser_new_share": math.sqrt(lesser),
        "greater_new_share": math.sqrt(greater),
        "lesser_new_weight": math.log1p(2 * min(weights) / _TYPICAL_WEIGHT),
        "shared_weight": any_new * math.log1p(min(sum([word.weight for word in shared]), 100) / _TYPICAL_WEIGHT),
        "shared_names_and_numbers": math.log1p(sum([word.name or word.numeric for word in shared])),
        "shared_run": any_new * math.log1p(run),
        "latin": latin,
        "latin_lesser_new_share": latin * lesser,
        **_replacement_features(pair, replaced),
        "replaced_by_number": any(
            same_place(x, y) for new, theirs in facing for y in theirs if y.word.numeric for x in new
        ),
        "noun_extended": any(_extends(x.word, theirs) for new, theirs in facing for x in new if x.word.noun),
        "new_name": any(left.word.name for side in pair.new for left in side),
        "new_in_quotes": _in_quotes(pair.new[0], a) + _in_quotes(pair.new[1], b),
        "series_heading": any_new and a.folded.startswith("【") and b.folded.startswith("【"),
        "siblings_and_addition": kin * (any_new and not two_sided),
        "siblings_and_new_words_on_both_sides": kin * two_sided,
        "siblings_and_replacement": kin * bool(replaced),
    }


def confidence(pair: Alignment, siblings: int) -> float:
    logit = sum([WEIGHTS[name] * value for name, value in features(pair, siblings).items()])
    return (1 + math.tanh(logit / 2)) / 2  # The logistic function, in a form that cannot overflow.


def long_text_confidence(pair: Alignment) -> float:
    """A reprint may be cut or extended, but keeps the shorter text's phrases. Formulaic news shares only words.

    Where numbers or names were replaced too, the rest must be nearly word for word.
    """
    shorter, longer = sorted((pair.a.phrases(), pair.b.phrases()), key=len)
    lost = shorter - longer
    doubt = len(lost) / max(len(shorter), 1) / _MOST_PHRASES_LOST
    if all(any(left.word.numeric or left.word.name for left in side) for side in pair.unshared):
        doubt *= _REPLACED_FACTS_FACTOR
    # Two tables may hold the same few numbers in other places.
    figures = {word.stem for text in (pair.a, pair.b) for word in text.words if word.numeric}
    tabled = {phrase for phrase in shorter if phrase[1] in figures}
    if len(tabled) >= _TABLE_NUMBERS:
        doubt = max(doubt, len(tabled & lost) / len(tabled) / _MOST_PHRASES_LOST)
    return max(1 - (1 - CUTOFF) * doubt, 0.0)
