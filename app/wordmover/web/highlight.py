"""Marking the words in which two texts differ."""

import re
from difflib import SequenceMatcher
from itertools import groupby

from wordmover_engine.text.normalise import HAN, fold

_UNIT = re.compile(rf"\d+(?:\.\d+)?|[^\W\d{HAN}]+|.", re.DOTALL)
_UNITS_COMPARED = 1500
_CONTEXT = 60


def differences(text: str, other: str) -> list[tuple[str, bool]]:
    """The text in runs, each with whether the other text lacks it. Long equal runs are shortened."""
    units, others = _UNIT.findall(text), _UNIT.findall(other)
    mine, theirs = ([fold(unit) for unit in side[:_UNITS_COMPARED] if unit.strip()] for side in (units, others))
    blocks = SequenceMatcher(None, mine, theirs, autojunk=False).get_matching_blocks()
    shared = {position for start, _, size in blocks for position in range(start, start + size)}
    marked, position = [], 0
    for unit in units[:_UNITS_COMPARED]:
        marked.append((unit, position not in shared and unit[0].isalnum()))
        position += bool(unit.strip())
    runs = [("".join(unit for unit, _ in run), differs) for differs, run in groupby(marked, lambda item: item[1])]
    runs = [
        (run if len(run) < 3 * _CONTEXT else f"{run[:_CONTEXT]} … {run[-_CONTEXT:]}", differs) for run, differs in runs
    ]
    return runs + [(" …", False)] * (len(units) > _UNITS_COMPARED)
