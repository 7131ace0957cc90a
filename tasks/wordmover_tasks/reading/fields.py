"""The fields of a record that a cell gives: its text, or one for each turn of a chat."""

import json
from typing import Any

from wordmover_engine.records import Field
from wordmover_tasks.reading.cells import as_key, as_text

CHAT = "messages"
# The keys of a turn in the shapes of OpenAI and ShareGPT.
_SHAPES = (("role", "content"), ("from", "value"))
_ROLES = {"human": "user", "gpt": "assistant", "bot": "assistant", "model": "assistant"}


def fields_in(label: str, cell: Any) -> list[Field]:
    """A blank cell gives none."""
    text = cell if type(cell) is str else as_text(cell)
    if text is None or (label == CHAT and text.lstrip().startswith("[")):
        if (turns := _turns(label, cell if text is None else _parsed(text))) is not None:
            return turns
        if text is None:
            return [Field(label, as_key(cell), exact=True)] if len(cell) else []
    return [Field(label, text)] if text and not text.isspace() else []


def _parsed(text: str) -> Any:
    """A CSV holds a chat as JSON."""
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def _turns(label: str, chat: Any) -> list[Field] | None:
    """None if it is no chat."""
    turns = chat.tolist() if hasattr(chat, "tolist") else chat
    if not isinstance(turns, list | tuple):
        return None
    fields = []
    for turn in turns:
        shape = isinstance(turn, dict) and next((keys for keys in _SHAPES if isinstance(turn.get(keys[0]), str)), None)
        if not shape:
            return None
        role = turn[shape[0]].strip().lower()
        role = _ROLES.get(role, role) if label == CHAT else f"{label} {_ROLES.get(role, role)}"
        fields += _content(role, turn.get(shape[1]))
        # Such as a tool call. Parquet gives each turn every key that any turn has.
        if rest := {key: value for key, value in turn.items() if key not in shape and value not in (None, [])}:
            fields.append(Field(role, as_key(rest), exact=True))
    return fields


def _content(role: str, content: Any) -> list[Field]:
    if isinstance(content, list) and content:
        return [field for part in content for field in _content(role, part)]
    if isinstance(content, dict) and content.get("type") == "text":
        content = content.get("text")
    text = as_text(content)
    return [Field(role, as_key(content), exact=True) if text is None else Field(role, text)]
