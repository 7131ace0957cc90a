"""Blocks whose columns have declared types: those of Parquet files, frames and Arrow tables."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as arrow

from wordmover_engine.errors import InputError
from wordmover_tasks import limits
from wordmover_tasks.reading import cells, columns
from wordmover_tasks.reading.blocks import BLOCK_BYTES, BLOCK_ROWS, Block, Origin, Record

# Marks a column of Python values that have no one Arrow type. Each is held in its stored form.
_UNTYPED = {b"wordmover": b"values"}
_INDEX = "__index_level_"
_CELLS_TRIED = 20
_WITHOUT_VIEWS = {arrow.string_view().id: arrow.large_string(), arrow.binary_view().id: arrow.large_binary()}


class ArrowBlock(Block):
    """`items` is a table."""

    form = "arrow"

    @cached_property
    def _positions(self) -> dict[str, int]:
        """Also where names repeat."""
        written = self.items.column_names
        names = written if len(set(written)) == len(written) else columns.distinct(written)
        return {name: position for position, name in enumerate(names)}

    @cached_property
    def names(self) -> list[str]:
        """Without the nameless index that pandas stores as a column."""
        return [name for name in self._positions if not name.startswith(_INDEX)]

    @property
    def stored_names(self) -> list[str]:
        return list(self._positions)

    @cached_property
    def _binary_texts(self) -> set[str]:
        """Some writers of Parquet do not mark their strings as such."""
        binary = (arrow.binary(), arrow.large_binary(), arrow.binary_view())
        found = set()
        for name, position in self._positions.items():
            if self.items.field(position).type in binary:
                tried = list(filter(None, self.items.column(position)[:_CELLS_TRIED].to_pylist()))
                if 2 * sum(isinstance(_decoded(cell), str) and b"\0" not in cell for cell in tried) > len(tried):
                    found.add(name)
        return found

    @cached_property
    def records(self) -> list[Record]:
        return list(self.some_of(self.names))

    def column(self, name: str) -> list[Any]:
        if name not in self._positions:
            return [None] * len(self)
        position = self._positions[name]
        values = _python_values(self.items.column(position))
        if self.items.field(position).metadata == _UNTYPED:
            return list(map(cells.load_typed, values))
        return list(map(_decoded, values)) if name in self._binary_texts else values

    def vectors(self, name: str) -> list[bytes]:
        """Lists of one length, as they should be, do not pass through Python's numbers."""
        import numpy as np

        with suppress(KeyError, AttributeError, TypeError, ValueError, arrow.ArrowException):
            lists = self.items.column(self._positions[name]).combine_chunks()
            if arrow.types.is_floating(lists.type.value_type) and not lists.null_count:
                even = lists.cast(arrow.list_(arrow.float32(), len(lists.flatten()) // max(len(lists), 1)))
                numbers = np.from_dlpack(even.flatten()).reshape(len(lists), -1)
                if np.isfinite(numbers).all():
                    return [row.tobytes() for row in numbers]
        return super().vectors(name)

    def typed(self, name: str) -> Any:
        if name not in self._positions or self.items.field(self._positions[name]).metadata == _UNTYPED:
            return self.column(name)
        return self.items.select([self._positions[name]])

    def typed_like(self, name: str, values: list[Any]) -> Any:
        own = self.typed(name)
        try:
            return (
                values
                if isinstance(own, list)
                else arrow.table([values], arrow.schema([own.field(0).with_nullable(True)]))
            )
        except arrow.ArrowException, TypeError:
            return values

    def take(self, positions: Sequence[int]) -> Block:
        taken = ArrowBlock(_taken(self.items, positions), self.origin)
        taken._binary_texts = self._binary_texts
        return taken

    @cached_property
    def data(self) -> bytes:
        sink = arrow.BufferOutputStream()
        with arrow.ipc.new_stream(sink, self.items.schema) as writer:
            writer.write_table(self.items)
        data: bytes = sink.getvalue().to_pybytes()
        return data

    @classmethod
    def load(cls, data: bytes, origin: Origin) -> Block:
        return cls(arrow.ipc.open_stream(data).read_all(), origin)


def _decoded(cell: bytes | None) -> str | bytes | None:
    try:
        return cell if cell is None else cell.decode()
    except UnicodeError:
        return cell


def _python_values(column: Any) -> list[Any]:
    """Times that Python cannot hold, for their nanoseconds or their year, become text."""
    try:
        values: list[Any] = _cast(column, _in_microseconds).to_pylist()
    except arrow.ArrowInvalid, OverflowError, ValueError:
        values = _cast(column, lambda kind: arrow.string() if _is_time(kind) else kind).to_pylist()
    return values


def _is_time(kind: Any) -> bool:
    return bool(arrow.types.is_temporal(kind) and not arrow.types.is_interval(kind))


def _in_microseconds(kind: Any) -> Any:
    if getattr(kind, "unit", None) != "ns":
        return kind
    if arrow.types.is_timestamp(kind):
        return arrow.timestamp("us", kind.tz)
    return arrow.time64("us") if arrow.types.is_time(kind) else arrow.duration("us")


def _cast(column: Any, change: Callable[[Any], Any]) -> Any:
    kind = _changed(column.type, change)
    return column if kind == column.type else column.cast(kind)


def _changed(kind: Any, change: Callable[[Any], Any]) -> Any:
    """The type with each of its innermost types changed."""

    def inner(field: Any) -> Any:
        return field.with_type(_changed(field.type, change))

    if arrow.types.is_struct(kind):
        return arrow.struct(list(map(inner, kind)))
    if arrow.types.is_map(kind):
        return arrow.map_(inner(kind.key_field), inner(kind.item_field), kind.keys_sorted)
    if isinstance(kind, arrow.ListType | arrow.LargeListType | arrow.FixedSizeListType):
        item = inner(kind.value_field)
        return kind if item == kind.value_field else arrow.large_list(item)
    return change(kind)


def _taken(table: Any, positions: Sequence[int]) -> Any:
    """In buffers of its own. Arrow takes no rows from views, and a slice of one holds all its bytes."""
    # Unlike arrow.array and arrow.table, these do not stop to import pandas.
    wanted = arrow.Array.from_buffers(arrow.int64(), len(positions), [None, arrow.py_buffer(array("q", positions))])
    taken = (_cast(column, lambda kind: _WITHOUT_VIEWS.get(kind.id, kind)).take(wanted) for column in table.columns)
    return arrow.Table.from_arrays(list(taken), schema=table.schema)


def untyped(name: str, values: Iterable[Any]) -> tuple[Any, Any]:
    """The field and the array that hold these Python values."""
    return arrow.field(name, arrow.large_binary(), metadata=_UNTYPED), arrow.array(
        list(map(cells.dump_typed, values)), arrow.large_binary()
    )


def is_untyped(field: Any) -> bool:
    return bool(field.metadata == _UNTYPED)


def blocks_of(schema: Any, batches: Iterable[Any], origin: Origin) -> Iterator[Block]:
    """There is always one."""
    empty, has_views = True, any("_view" in str(field.type) for field in schema)
    for batch in filter(len, batches):
        table, empty = arrow.Table.from_batches([batch]).replace_schema_metadata(schema.metadata), False
        size = max(min(BLOCK_BYTES * len(table) // (table.nbytes + 1), BLOCK_ROWS), 1)
        for part in (table.slice(start, size) for start in range(0, len(table), size)):
            yield ArrowBlock(_taken(part, range(len(part))) if has_views else part, origin)
    if empty:
        yield ArrowBlock(schema.empty_table(), origin)


def parquet_blocks(path: Path, origin: Origin) -> Iterator[Block]:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        if size > limits.FILE_BYTES:
            raise InputError(f"it holds more than the limit of {limits.FILE_BYTES:,} bytes, unzipped")
        rows = max(min(BLOCK_BYTES * file.metadata.num_rows // (size + 1), BLOCK_ROWS), 16)
        yield from blocks_of(file.schema_arrow, file.iter_batches(rows), origin)
