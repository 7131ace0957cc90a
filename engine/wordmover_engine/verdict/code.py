"""Programs, in which every character may count."""

import re

from rapidfuzz.distance import Indel

from wordmover_engine.verdict.verdict import DUPLICATE, Verdict

_TOKEN = re.compile(r""""[^"\n]*"|'[^'\n]*'|\w+|[-+*/%=<>!&|^~]+|\S""")
_TOKENS_COMPARED = 5000


def tokens_of(program: str) -> list[str]:
    """With each line's depth of indentation, whatever its width."""
    lines = [line.expandtabs() for line in program.splitlines() if line.strip()]
    widths = [len(line) - len(line.lstrip()) for line in lines]
    depths = {width: depth for depth, width in enumerate(sorted(set(widths)))}
    marked = ([f"(indent {depths[width]})", *_TOKEN.findall(line)] for line, width in zip(lines, widths, strict=True))
    return [token for line in marked for token in line]


def code_verdict(text_a: str, text_b: str) -> Verdict:
    first, second = tokens_of(text_a), tokens_of(text_b)
    if first == second:
        return Verdict(DUPLICATE, "same", 1.0, "same code, spaced differently", [], [])
    edits = Indel.editops(first[:_TOKENS_COMPARED], second[:_TOKENS_COMPARED])
    only_a = [first[edit.src_pos] for edit in edits if edit.tag == "delete"]
    only_b = [second[edit.dest_pos] for edit in edits if edit.tag == "insert"]
    return Verdict("symbol", "different", 0.0, "different code", only_a, only_b)
