from dataclasses import dataclass
from typing import Literal

Segmenter = Literal["rjieba", "jieba", "whitespace"]
Weights = Literal["idf", "count"]


@dataclass(frozen=True)
class TextSettings:
    """How a text becomes a bag."""

    segmenter: Segmenter = "rjieba"
    weights: Weights = "idf"
    stopwords: frozenset[str] = frozenset()
    user_terms: tuple[str, ...] = ()
