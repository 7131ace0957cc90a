"""From the user's records to the rows of a job."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from wordmover_engine.errors import InputError
from wordmover_tasks import columns, limits
from wordmover_tasks.options import DedupOptions, JobOptions
from wordmover_tasks.times import seconds_since_epoch

# A text; a tuple of the texts, optionally after an id; or a mapping from column names to cells.
Record = str | Sequence[Any] | Mapping[str, Any]

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_RECORDS_FOR_COLUMNS = 100
_encode_json = json.JSONEncoder(ensure_ascii=False, default=str, separators=(",", ":")).encode


def storable(text: str) -> str:
    """PostgreSQL rejects NUL and both databases reject lone surrogates, so these become U+FFFD."""
    return text if text.isprintable() else _UNSTORABLE.sub("\ufffd", text)


def _as_text(value: Any) -> str | None:
    """None for a cell that cannot be a text. A missing cell is blank."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and value != value):
        return ""
    return None if isinstance(value, Mapping | bytes) or hasattr(value, "__len__") else str(value)


class RowReader:
    """Yields (row number, id, problem, *texts), and for a corpus also the other columns, group and time."""

    def __init__(
        self, records: Iterable[Record], options: JobOptions, count: int, id_prefix: str = "", lenient: bool = False
    ) -> None:
        """With `lenient`, for a second file, a named text or id column that it lacks is chosen as usual."""
        self._count, self._id_prefix, self.gave_ids = count, id_prefix, False
        remaining = iter(records)
        first = list(islice(remaining, _RECORDS_FOR_COLUMNS))
        self._records = chain(first, remaining)
        self._plain_names = ["text"] if count == 1 else ["text_a", "text_b"]
        self.columns = dict.fromkeys(
            str(name) for row, record in enumerate(first, 1) for name in self._cells(row, record)
        )
        names = list(self.columns or self._plain_names)
        dedup = options if isinstance(options, DedupOptions) and first else None
        self._carries = dedup is not None
        self._group = columns.named(dedup.group_by, names) if dedup and dedup.group_by else None
        self._time = columns.named(dedup.time_column, names) if dedup and dedup.time_column else None
        wanted = options.text_columns if first and count == options.texts_per_row else []
        wanted_id = options.id_column if first else None
        if lenient:
            wanted = [name for name in wanted if columns.find(name, names)]
            wanted_id = wanted_id and columns.find(wanted_id, names)
        self.id_column = columns.id_column(wanted_id, names)
        self.text_columns = columns.text_columns(wanted, count, names, [self.id_column, self._group, self._time])

    @property
    def layout(self) -> dict[str, Any]:
        names = [storable(name) for name in self.columns or self._plain_names]
        return {
            "columns": names,
            "id": self.id_column and storable(self.id_column),
            "texts": list(map(storable, self.text_columns)),
        }

    def _cells(self, row: int, record: Any) -> Mapping[Any, Any]:
        if isinstance(record, Mapping):
            return record
        if not isinstance(record, tuple | list):
            record = (record,)
        elif hasattr(record, "_asdict") and any(map(columns.is_usual_name, record._fields)):  # type: ignore[union-attr]
            return record._asdict()  # type: ignore[no-any-return]
        if len(record) not in (self._count, self._count + 1):
            expected = ", ".join(self._plain_names)
            raise InputError(f"row {row} has {len(record)} values; expected ({expected}) or (id, {expected})")
        return dict(zip(["id", *self._plain_names][-len(record) :], record, strict=True))

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        own = {self.id_column, *self.text_columns}
        for row, record in enumerate(self._records, 1):
            cells = record if type(record) is dict else self._cells(row, record)
            problem, texts = None, []
            for name in self.text_columns:
                text = cells.get(name)
                if type(text) is not str and (text := _as_text(text)) is None:
                    text, problem = _encode_json(cells[name]), f"{storable(name)} is not a text"
                if len(text) > limits.TEXT_CHARACTERS:
                    raise InputError(
                        f"row {row}: a text has {len(text):,} characters; the limit is {limits.TEXT_CHARACTERS:,}"
                    )
                texts.append(storable(text))
            row_id = self._id(row, cells.get(self.id_column or "id"))
            if self._count == 2:
                yield (row, row_id, problem, *texts)
            elif self._carries and not (cells.keys() <= own and not self._group and not self._time):
                yield (row, row_id, problem, texts[0], *self._details(row, cells, own))
            else:
                yield (row, row_id, problem, texts[0], None, None, None)

    def _id(self, row: int, cell: Any) -> str:
        given = cell if type(cell) is str else _as_text(cell)
        if given is None or len(given) > limits.ID_CHARACTERS:
            raise InputError(f"row {row}: an id must be a text or number of at most {limits.ID_CHARACTERS} characters")
        if not given or given.isspace():
            return f"{self._id_prefix}{row}"
        self.gave_ids = True
        return storable(given)

    def _details(
        self, row: int, cells: Mapping[Any, Any], own: set[str | None]
    ) -> tuple[str, str | None, float | None]:
        others = {str(name): value for name, value in cells.items() if name not in own}
        if not others.keys() <= self.columns.keys():
            self.columns.update(dict.fromkeys(others))
        extra = storable(_encode_json(others))
        if len(extra) > limits.OTHER_COLUMNS_BYTES:
            raise InputError(
                f"row {row}: its other columns exceed the limit of {limits.OTHER_COLUMNS_BYTES:,} characters"
            )
        group = storable((_as_text(cells.get(self._group)) or "").strip()) if self._group else None
        try:
            return extra, group, seconds_since_epoch(cells.get(self._time)) if self._time else None
        except (ValueError, OverflowError):
            raise InputError(
                f"row {row}: {str(cells.get(self._time) or '')[:40]!r} in {self._time!r} is no time, "
                "or an ambiguous one; write the year first, as in 2024-03-31 08:00"
            ) from None
