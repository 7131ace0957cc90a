"""Rows as Arrow tables, for Parquet and frames. Declared types stay, and other columns get one that fits."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from tempfile import TemporaryFile
from typing import IO, Any

import pyarrow as arrow

from wordmover_tasks.reading.blocks import Block
from wordmover_tasks.reading.cells import encodable, flat

_ROW_GROUP_BYTES = 2**26
_UNFIT = (arrow.ArrowException, OverflowError, TypeError, ValueError)
# Arrow would quietly make one kind of some others that meet in a column, such as 1.0 of True.
_COMPATIBLE = ({int, float}, {list, tuple}, {date, datetime})


def _array(piece: Any, kind: Any = None) -> Any:
    """A piece is a list of values, or a table of one column. Raises one of _UNFIT if a value would change."""
    if not isinstance(piece, list):
        return piece.column(0) if piece.field(0).type == kind else piece.column(0).cast(kind)
    kinds = set(map(type, piece)) - {type(None)}
    if len(kinds) > 1 and kinds not in _COMPATIBLE:
        raise TypeError(kinds)
    if date in kinds and (datetime in kinds or (kind is not None and arrow.types.is_timestamp(kind))):
        piece = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in piece]
    return arrow.array(piece, kind)


class _Column:
    """Its type is known only once all its pieces have been seen. If none fits them all, it holds text."""

    def __init__(self, name: str) -> None:
        self.field, self._as_text = arrow.field(name, arrow.string()), False
        self._seen: list[Any] = []

    def see(self, piece: Any) -> None:
        try:
            field = piece.field(0) if not isinstance(piece, list) else self.field.with_type(_array(piece).type)
        except _UNFIT:
            self._as_text = True
            return
        self._as_text |= "struct<>" in str(field.type)  # Parquet cannot hold an empty object.
        is_known = not isinstance(piece, list) or field.type != arrow.null()
        if (field := field.with_name(self.field.name)) not in self._seen and (is_known or piece):
            self._seen.append(field)

    def settle(self, pieces: Iterable[Any]) -> None:
        """The pieces are read again only if their types differ."""
        fields = [field for field in self._seen if field.type != arrow.date32() or not self._has_timestamps]
        try:
            if fields and not self._as_text:
                common = arrow.unify_schemas([arrow.schema([each]) for each in fields], promote_options="permissive")
                for piece in pieces if len(self._seen) > 1 else ():
                    _array(piece, common.field(0).type)
                self.field = common.field(0)
        except _UNFIT:
            self._as_text = True

    @property
    def _has_timestamps(self) -> bool:
        return any(arrow.types.is_timestamp(field.type) for field in self._seen)

    def array(self, piece: Any) -> Any:
        if not self._as_text:
            return _array(piece, self.field.type)
        values = piece if isinstance(piece, list) else piece.column(0).to_pylist()
        return arrow.array([None if cell is None else encodable(flat(cell)) for cell in values], arrow.string())


def tables(names: Sequence[str], blocks: Iterable[Block], metadata: Any = None) -> Iterator[Any]:
    """At least one, all of one schema. The blocks are set aside until that is known."""
    columns, count = [_Column(name) for name in names], 0
    with TemporaryFile() as aside:
        for block in blocks:
            pieces = list(map(block.typed, names))
            for column, piece in zip(columns, pieces, strict=True):
                column.see(piece)
            pickle.dump(pieces, aside)
            count += 1

        def again() -> Iterator[list[Any]]:
            aside.seek(0)
            return (pickle.load(aside) for _ in range(count))

        for position, column in enumerate(columns):
            column.settle(pieces[position] for pieces in again())
        schema = arrow.schema([column.field for column in columns], metadata)
        for pieces in again():
            yield arrow.Table.from_arrays(
                [column.array(piece) for column, piece in zip(columns, pieces, strict=True)], schema=schema
            )
        if not count:
            yield schema.empty_table()


def write_parquet(file: IO[bytes], parts: Iterator[Any]) -> None:
    from pyarrow import parquet

    group = [next(parts)]
    with parquet.ParquetWriter(file, group[0].schema) as writer:
        size = group[0].nbytes
        for part in parts:
            if size > _ROW_GROUP_BYTES:
                writer.write_table(arrow.concat_tables(group))
                group, size = [], 0
            group.append(part)
            size += part.nbytes
        writer.write_table(arrow.concat_tables(group))
