"""The options that a collection remembers from its first batch."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from wordmover_db.collections import CollectionRecord
from wordmover_engine.encoders.pins import Pin
from wordmover_tasks.options import COMPLETE, CollectionOptions, TextOptions, parse
from wordmover_tasks.reading.rows import RowReader

if TYPE_CHECKING:
    from wordmover_tasks.kinds.dedup import DedupOptions


_OF_ONE_BATCH = ("replace", "exhaustive")


def fixed_settings(options: CollectionOptions) -> dict[str, Any]:
    """What stored rows depend on."""
    return options.model_dump(mode="json", include={*TextOptions.model_fields, "metric"}) | {
        "encoder": options.encoder and Pin.of(options.encoder).revision,
        **{name: bool(getattr(options, name)) for name in ("group_by", "time_column", "vector_column")},
    }


def learnt_settings(options: CollectionOptions, rows: RowReader) -> dict[str, Any]:
    learnt = {"options": options.model_dump(mode="json"), "main": rows.choice.texts[0]}
    return learnt | ({"dimensions": rows.dimensions} if rows.dimensions else {})


def options_of(stored: CollectionRecord) -> dict[str, Any]:
    """One whose jobs were deleted before schema 0006 knows only its fixed settings."""
    settings = stored.settings
    unnamed = {"group_by": "group", "time_column": "time"}
    known = {name: settings[name] for name in TextOptions.model_fields}
    known |= {name: column for name, column in unnamed.items() if settings[name]}
    options = known | settings.get("options", {}) | {"collection": stored.name}
    return {name: value for name, value in options.items() if name not in _OF_ONE_BATCH}


def filled_in[Options: CollectionOptions](options: Options, remembered: dict[str, Any]) -> Options:
    declared = type(options)
    known = {name: value for name, value in remembered.items() if name in declared.model_fields}
    return parse(declared, known | options.model_dump(exclude_unset=True), COMPLETE)


def for_a_batch(options: DedupOptions, stored: CollectionRecord | None) -> DedupOptions:
    """Where a batch lacks a remembered column of texts or ids, one is chosen as usual."""
    filled, given = filled_in(options, options_of(stored) if stored else {}), options.model_fields_set
    columns: dict[str, Sequence[str | None]] = {
        "text_columns": filled.text_columns,
        "id_column": [filled.id_column],
        "keep_by": [filled.keep_by],
    }
    return filled.doing_without(*(column for name, each in columns.items() if name not in given for column in each))


def read_as_stored(rows: RowReader, stored: CollectionRecord | None) -> None:
    if stored is None:
        return
    rows.dimensions = stored.settings.get("dimensions", 0)
    if "parts" not in stored.settings:  # Made by the first release, it holds one text of each row.
        rows.choice.narrow_to(())
    elif (first := stored.settings["parts"]) != (these := rows.choice.parts) and len(first + these) > 2:
        note = f"The collection began with rows of {' and '.join(first)}, and these have {' and '.join(these)}."
        rows.notes[f"{note} Rows are duplicates only if they fill the same columns."] = None
