"""A text as the verdict holds it: whole if it is short, else as passages."""

from functools import cached_property
from typing import NamedTuple

from wordmover_engine.languages import by_script
from wordmover_engine.records import fields_of
from wordmover_engine.text.cleaning import case_that_counts, content_of, is_code, markup_targets, without_markup
from wordmover_engine.text.fields import content_of_fields, identity_of_field
from wordmover_engine.text.normalise import fold
from wordmover_engine.text.splitting import key_of, lines_and_sentences, size_of
from wordmover_engine.verdict.code import tokens_of
from wordmover_engine.verdict.wording import Wording

# In words.
SHORT_TEXT = 40
_LONGEST_CREDIT = 70
_SENTENCE_ENDS = tuple(".。:：;；")


class Passage:
    def __init__(self, text: str, quoted: bool) -> None:
        self.text, self.quoted = " ".join(text.split()), quoted
        self.key, self.size = key_of(text), size_of(self.text)

    @cached_property
    def exact(self) -> str:
        """The key, and whatever else must be equal in equal passages."""
        return " ".join([self.key, *case_that_counts(self.text), *(tokens_of(self.text) if is_code(self.text) else ())])

    @cached_property
    def credit(self) -> bool:
        """Whether it only credits or dates the text, or states its terms."""
        folded = fold(self.text)
        return self.size <= _LONGEST_CREDIT and bool(by_script(folded).credit.search(folded))

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.text)

    @property
    def sentence(self) -> bool:
        return self.text.rstrip("\"')”’）").endswith(_SENTENCE_ENDS)


class Part(NamedTuple):
    """A field of a record."""

    label: str
    identity: str
    document: Document


class Document:
    def __init__(self, written: str) -> None:
        self.fields = fields_of(written)
        written = content_of_fields(self.fields) if self.fields else written
        self._written, self.text = written, without_markup(written)
        self.targets = markup_targets(written)
        self.short = len(self.text) < SHORT_TEXT or size_of(self.text) < SHORT_TEXT
        self.program = "\n" in self.text and is_code(self.text)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.text)

    @cached_property
    def parts(self) -> list[Part]:
        return [Part(field.label, identity_of_field(field), Document(field.value)) for field in self.fields]

    @cached_property
    def content(self) -> str:
        return content_of(self._written)

    @cached_property
    def passages(self) -> list[Passage]:
        found = [Passage(*passage) for passage in lines_and_sentences(self.content)]
        return [passage for passage in found if passage.key]

    @cached_property
    def joined(self) -> str:
        return "".join([passage.key for passage in self.passages])

    @cached_property
    def size(self) -> float:
        return sum([passage.size for passage in self.passages if not passage.credit])

    @cached_property
    def headline(self) -> list[Passage]:
        """The passages of the first line, if that is short and no sentence, and more follows."""
        line, _, body = self.content.partition("\n")
        first = self.passages[: sum(bool(key_of(text)) for text, _ in lines_and_sentences(line))]
        alone = first and "".join(passage.key for passage in first) == key_of(line)
        return first if alone and body and size_of(line) < SHORT_TEXT and not first[-1].sentence else []
