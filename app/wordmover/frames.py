"""Frames of pandas and Polars, Arrow tables and Hugging Face Datasets: into blocks, and out of a job's output."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as arrow

from wordmover.files import arrow as arrow_blocks
from wordmover.output import Output
from wordmover_engine.errors import InputError
from wordmover_tasks.reading import columns
from wordmover_tasks.reading.blocks import BLOCK_ROWS, Block, Origin

_UNFIT = (arrow.ArrowException, TypeError, ValueError, OverflowError)
# Kinds of Python values that Arrow gives back as they were.
_PLAIN = ("string", "empty", "bytes", "boolean", "date", "time", "decimal")


def blocks_of_frame(source: Any) -> Iterator[Block]:
    if hasattr(source, "flatten_indices"):
        batches = (
            batch
            for table in source.with_format("arrow").iter(BLOCK_ROWS)
            for batch in table.combine_chunks().to_batches()
        )
        return arrow_blocks.blocks_of(source.features.arrow_schema, batches, Origin())
    if hasattr(source, "iloc"):
        source = _from_pandas(as_frame(source))
    elif type(source).__module__.startswith("polars"):
        source = _from_polars(source)
    elif isinstance(source, arrow.ChunkedArray):
        source = arrow.table({"text": source})
    try:
        reader = arrow.RecordBatchReader.from_stream(source)
    except _UNFIT as error:
        raise InputError(f"rows cannot be read from this {type(source).__name__}: {error}") from None
    return arrow_blocks.blocks_of(reader.schema, reader, Origin())


def as_frame(source: Any) -> Any:
    return source.to_frame("text") if source.ndim == 1 else source


def _names_of(frame: Any) -> list[str]:
    written = list(map(str, frame.columns))
    return written if len(set(written)) == len(written) else columns.distinct(written)


def _from_pandas(frame: Any) -> Any:
    from pandas.api.types import infer_dtype

    frame, untyped = frame.set_axis(_names_of(frame), axis=1), {}
    for name, column in frame.items():
        is_plain = column.dtype != object or infer_dtype(column) in _PLAIN or _holds_vectors(column)
        if not (is_plain and _has_arrow_type(column)):
            untyped[name] = arrow_blocks.untyped(name, column)
    frame = frame.assign(**dict.fromkeys(untyped))
    if not all(_has_arrow_type(frame.index.get_level_values(level)) for level in range(frame.index.nlevels)):
        frame = frame.set_axis(frame.index.to_flat_index().map(str))
    with warnings.catch_warnings(action="ignore"):  # About an index whose name is no string.
        table = arrow.Table.from_pandas(frame, preserve_index=any(frame.index.names) or None)
    for name, (field, values) in untyped.items():
        table = table.set_column(table.column_names.index(name), field, values)
    return table


def _holds_vectors(column: Any) -> bool:
    """NumPy's arrays of floats, which Arrow gives back as they were."""
    kinds = {(type(cell).__name__, str(getattr(cell, "dtype", "")), getattr(cell, "ndim", 0)) for cell in column}
    return kinds in ({("ndarray", "float32", 1)}, {("ndarray", "float64", 1)})


def _has_arrow_type(values: Any) -> bool:
    with suppress(*_UNFIT):
        arrow.array(values, from_pandas=True)
        return True
    return False


def _from_polars(source: Any) -> Any:
    import polars

    frame = source.to_frame("text") if isinstance(source, polars.Series) else source.lazy().collect()
    objects = [name for name, kind in frame.schema.items() if kind == polars.Object]
    # In the newest layout, each slice of a column of strings would hold all its bytes.
    table = frame.drop(objects).to_arrow(compat_level=polars.CompatLevel.oldest())
    for name in objects:
        table = table.add_column(frame.columns.index(name), *arrow_blocks.untyped(name, frame[name]))
    return table


def to_arrow(output: Output) -> Any:
    return arrow.concat_tables(output.table().arrow_tables())


def to_polars(output: Output) -> Any:
    import polars

    table = to_arrow(output)
    return polars.from_arrow(table.select([n for n in table.column_names if not n.startswith("__index_level_")]))


def in_kind(output: Output, given: Any) -> Any:
    """The input's own rows, in the kind of table that held them."""
    is_polars = type(given).__module__.startswith("polars")
    if not (is_polars or hasattr(given, "iloc") or hasattr(given, "flatten_indices")):
        return to_arrow(output)
    positions = [number - 1 for numbers, _ in output.numbered() for number in numbers]
    if hasattr(given, "iloc"):
        return given.iloc[positions].copy()
    if is_polars:
        return given[positions] if hasattr(given, "shape") else to_polars(output).lazy()
    return given.select(positions)


def held(source: Any) -> Any:
    """A copy that costs nothing, so that a later change in place does not reach it."""
    return (
        source.copy(deep=False) if hasattr(source, "iloc") else source.clone() if hasattr(source, "clone") else source
    )


def to_pandas(output: Output, given: Any) -> Any:
    """The input's columns and index are those of the `given` frame, if the caller still has it."""
    import pandas

    parts = list(output.numbered())
    positions = [number - 1 for numbers, _ in parts for number in numbers]
    source = _stored_frame(output) if given is None or output.is_second_input else given
    if source is not None and output.is_input:
        return source.iloc[positions].copy()
    theirs = {} if source is None or output.filters.only else _columns_and_levels(source)
    lines_up, data = bool(theirs) and output.kind.one_result_for_each_row, {}
    for name in output.columns:
        link = output.links.get(name)
        if lines_up and name in output.carried and output.carried[name].column not in _names_of(source):
            continue  # It comes back as the index.
        if link and link.of == "own row" and link.column in theirs:
            data[name] = theirs[link.column].iloc[positions].reset_index(drop=True)
        else:
            data[name] = _series([block.typed(name) for _, block in parts])
    frame = pandas.DataFrame(data)
    if not lines_up:
        return frame
    # A name that is both an index and a column could not be merged on.
    index = source.index[positions]
    return frame.set_axis(index.set_names([None if name in data else name for name in index.names]))


def _columns_and_levels(frame: Any) -> dict[str, Any]:
    levels = {str(name): frame.index.get_level_values(at).to_series() for at, name in enumerate(frame.index.names)}
    return levels | {name: frame.iloc[:, at] for at, name in enumerate(_names_of(frame))}


def _series(pieces: list[Any]) -> Any:
    """Whole numbers with gaps do not become floats, which would round long ids."""
    import pandas

    values = [cell for piece in pieces for cell in (piece if isinstance(piece, list) else piece.column(0).to_pylist())]
    kinds = set(map(type, values))
    with suppress(OverflowError, TypeError):
        if kinds == {int, type(None)}:
            return pandas.Series(values, dtype="Int64")
    return pandas.Series(values, dtype=object if int in kinds and len(kinds) > 1 else None)


def _stored_frame(output: Output) -> Any:
    """The whole input, if its columns have declared types."""
    like = output.input.like(None)
    if not isinstance(like, arrow_blocks.ArrowBlock):
        return None
    blocks = list(map(output.input.block, output.input.places))
    try:
        table = arrow.concat_tables([block.items for block in blocks], promote_options="permissive")
    except arrow.ArrowException:
        return None
    frame = table.to_pandas(integer_object_nulls=True)
    kinds = {column["name"]: column["numpy_type"] for column in (table.schema.pandas_metadata or {}).get("columns", ())}
    for field in table.schema:
        if arrow_blocks.is_untyped(field):
            frame[field.name] = _objects([cell for block in blocks for cell in block.column(field.name)], frame.index)
        elif kinds.get(field.name) == "object" and arrow.types.is_string(field.type) and field.name in frame.columns:
            frame[field.name] = _objects(table[field.name].to_pylist(), frame.index)
    return frame


def _objects(values: list[Any], index: Any) -> Any:
    import pandas

    return pandas.Series(values, index, dtype=object)
