"""Cutting a text into the pieces of a neural network's vocabulary."""

from pathlib import Path


class Pieces:
    def __init__(self, tokenizer_file: Path) -> None:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(tokenizer_file)
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()

    def of(self, text: str, marked: bool = False) -> list[int]:
        """`marked` adds the model's own marks around them. A user's "[SEP]" or "<s>" is text."""
        return self._tokenizer.encode(text, add_special_tokens=marked, encode_special_tokens=True).ids
