"""Cutting a long text into passages."""

import re
from typing import Literal

from wordmover_engine.text.normalise import HAN, fold

Unit = Literal["sentence", "paragraph"]

LONGEST_PASSAGE = 2000

_BREAKS = {
    # A line break within hard-wrapped Latin text ends nothing. One leading class makes the scan several times faster.
    "sentence": re.compile(
        r"[。！？；.!?\n](?:(?<=[。！？；])[。！？；]*[”’」』）]*|(?<=\n)(?=\s)|(?<=[^\x00-\x7f]\n)|(?<=[^\x00-\x7f]\r\n)"
        r"|(?<=[.!?])(?<!\b[A-Z].)(?<!\b[A-Z][a-z].)(?<!\bMrs.)[.!?]*[\"')]*(?=\s+[^a-z\s]|\s*$))"
    ),
    "paragraph": re.compile(r"\n(?=\s)|(?:(?<=[.!?\"])|(?<=[^\x00-\x7f]))\r?\n"),
}
_QUOTE_MARKS = re.compile(r"[ \t|:]*>[ \t>|:]*(?=\D|$)|> ")
# Text is wrapped at more than this, so a shorter line was ended on purpose.
_SHORT_LINE = 45
_SEPARATORS = re.compile(r"""[,.:;!?"'()\[\]“”‘「」『』《》【】、。…—–·●•_|~-](?:(?!\d)|(?<![\d][,.:])(?<!-))""")
_SHORT_NAME = re.compile(r"\b[A-Z][a-z]{1,3}\.$")
_HAN_RUN = re.compile(f"[{HAN}]+")


def split(text: str, unit: Unit) -> list[tuple[int, int]]:
    """Spans that cover all but the white space. An overlong passage is cut, at a space if it has one."""
    spans, start = [], 0
    for stop in [*(match.end() for match in _BREAKS[unit].finditer(text)), len(text)]:
        while start < stop:
            end = stop
            if stop - start > LONGEST_PASSAGE:
                space = text.rfind(" ", start + LONGEST_PASSAGE // 2, start + LONGEST_PASSAGE)
                end = space if space > 0 else start + LONGEST_PASSAGE
            passage = text[start:end]
            if passage.strip():
                spans.append((end - len(passage.lstrip()), start + len(passage.rstrip())))
            start = end
    return spans


def lines_and_sentences(text: str) -> list[tuple[str, bool]]:
    """Each passage, and whether it is quoted with >. A headline and other short lines stand alone."""
    blocks: list[tuple[list[str], bool]] = []
    goes_on = False
    for number, line in enumerate(text.splitlines()):
        marks = _QUOTE_MARKS.match(line) if ">" in line else None
        line = line[marks.end() :] if marks else line
        if blocks and blocks[-1][1] == bool(marks) and line and (goes_on or line[0].islower()):
            blocks[-1][0].append(line)
        else:
            blocks.append(([line], bool(marks)))
        goes_on = number > 0 and len(line) > _SHORT_LINE
    joined = [("\n".join(lines), quoted) for lines, quoted in blocks]
    return [(sentence, quoted) for block, quoted in joined for sentence in _sentences(block)]


def _sentences(block: str) -> list[str]:
    """A stop after a short name, such as Corp., is taken for an abbreviation's. Then no added word moves a cut."""
    spans: list[tuple[int, int]] = []
    for start, stop in split(block, "sentence"):
        joins = spans and block[start - 1] == " " and _SHORT_NAME.search(block, max(spans[-1][1] - 6, 0), spans[-1][1])
        spans.append((spans.pop()[0] if joins else start, stop))
    return [block[start:stop] for start, stop in spans]


def key_of(passage: str) -> str:
    """Equal for passages that differ in case, spacing and punctuation alone."""
    return "".join(_SEPARATORS.sub("", fold(passage)).split())


def size_of(text: str) -> float:
    """About how many words a text has."""
    others = len(text) if text.isascii() else len(_HAN_RUN.sub("", text))
    return 0.6 * (len(text) - others) + others / 6
