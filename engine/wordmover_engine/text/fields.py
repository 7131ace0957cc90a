"""When the fields of two records are copies, and which of them must be."""

from collections.abc import Sequence

from wordmover_engine.records import Field
from wordmover_engine.text.cleaning import content_of, identity_of
from wordmover_engine.text.normalise import fold
from wordmover_engine.text.splitting import size_of

# A name or a label, not a sentence: up to two words, or five Chinese characters.
_MOST_SPACES, _MOST_WORDS = 1, 3


def content_of_fields(fields: Sequence[Field]) -> str:
    return "\n\n".join([content_of(field.value) for field in fields if not field.exact])


def _is_code(field: Field) -> bool:
    """A code or an address, in which even case may count."""
    return field.exact or (field.value.isascii() and len(field.value.split(maxsplit=1)) == 1)


def identity_of_field(field: Field) -> str:
    return field.value.strip() if _is_code(field) else identity_of(field.value, fold(field.value))


def shape_of(fields: Sequence[Field]) -> str:
    """What two records must have in common to be compared at all: their fields, and the values of the short ones."""
    return "\0".join([f"{field.label}\1{_if_short(field)}" for field in fields])


def _if_short(field: Field) -> str:
    if _is_code(field):
        return "=" + identity_of_field(field)
    content = content_of(field.value)
    short = len(content.split(maxsplit=_MOST_SPACES + 1)) <= _MOST_SPACES + 1 and size_of(content) <= _MOST_WORDS
    return "=" + identity_of(content, fold(content)) if short else ""
