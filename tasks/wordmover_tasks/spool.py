"""An input that has been read to a temporary file, and waits to be stored."""

import marshal
import zlib
from collections.abc import Iterator
from itertools import repeat
from typing import IO, Any

from sqlalchemy import Connection

from wordmover_db import blocks, inputs
from wordmover_db.database import insert_rows
from wordmover_db.schema import Pair, ReferenceText
from wordmover_engine.errors import InputError, Unavailable, option
from wordmover_tasks import limits
from wordmover_tasks.cells import storable
from wordmover_tasks.compression import zstd
from wordmover_tasks.options import AlignOptions, JobOptions
from wordmover_tasks.plan import Extent
from wordmover_tasks.rows import RowReader, Rows

# The columns of the table's rows from the id on. One that is None is empty.
_Columns = list[list[Any] | None]


class Spool:
    def __init__(self, file: IO[bytes], reader: RowReader, table: inputs.InputTable, options: JobOptions) -> None:
        self._file, self._table = file, table
        self.extent, self.digest = Extent(options.used_metrics), 0
        self._places: list[blocks.Place] = []
        self._gave_ids, self._marks = False, 0
        for rows in reader:
            for texts in zip(*rows.compared, strict=True):
                self.extent.add(*texts)
            _check_size(options, self.extent)
            if isinstance(options, AlignOptions) and table is Pair:
                for row, text_a, text_b in zip(rows.numbers, *rows.texts, strict=True):
                    limits.check_alignable(text_a, text_b, options.unit, f"the texts of row {row}")
            self._write(rows)
        self.extent.close_run()

    @property
    def files(self) -> int:
        return len({place.file for place in self._places} - {None})

    def _write(self, rows: Rows) -> None:
        if given := list(filter(None, rows.ids)):
            self._gave_ids = True
            marked = (text for text in given if text[0] == "#")
            self._marks = max([self._marks, *(len(text) - len(text.lstrip("#")) for text in marked)])
        details = [] if self._table is Pair else [rows.extras, rows.groups, rows.times, rows.records, rows.keep_values]
        # Later versions would make the bytes depend on object identity.
        columns = marshal.dumps([rows.ids, rows.problems, *rows.texts, *details], 2)
        self.digest = zlib.crc32(columns, self.digest)
        block, file = rows.block, rows.block.origin.file
        self._places.append(blocks.Place(len(self._places), rows.numbers.start, len(block), file and storable(file)))
        data = marshal.dumps((columns, vars(block.origin), block.form, zstd.compress(block.data, 1)))
        try:
            self._file.write(len(data).to_bytes(8) + data)
            self._file.flush()
        except OSError as error:
            raise Unavailable(f"cannot buffer the input in the temporary folder: {error.strerror}") from None

    def _read(self) -> Iterator[tuple[blocks.Place, _Columns, blocks.Stored]]:
        self._file.seek(0)
        for place in self._places:
            columns, *block = marshal.loads(self._file.read(int.from_bytes(self._file.read(8))))
            yield place, marshal.loads(columns), blocks.Stored(*block)

    def store(self, connection: Connection, job_id: str, in_collection: bool = False) -> bool:
        """Tells whether ids had to be given their file's name, since they repeat from file to file."""
        # A row without an id gets its number, marked so that it is no other row's id.
        prefix = f"{job_id}-" if in_collection else "#" * (self._marks + 1) * self._gave_ids
        for place, (given, *others), block in self._read():
            numbers = range(place.first_row, place.first_row + place.row_count)
            ids = [text or f"{prefix}{row}" for row, text in zip(numbers, given or (), strict=True)]
            columns = (repeat(None) if column is None else column for column in others)
            insert_rows(connection, self._table, list(zip(repeat(job_id), numbers, ids, *columns, strict=False)))
            blocks.add(connection, job_id, self._table is ReferenceText, place, block)
        repeated = self._gave_ids and inputs.first_repeated_id(connection, self._table, job_id)
        if not repeated:
            return False
        if self.files > 1 and not in_collection:
            for _, first, count, file in self._places:
                inputs.prefix_ids(connection, self._table, job_id, range(first, first + count), f"{file}:")
            repeated = inputs.first_repeated_id(connection, self._table, job_id)
        if repeated:
            row_id, first, last = repeated
            where = " of the reference" if self._table is ReferenceText else ""
            raise InputError(
                f"rows {first} and {last}{where} have the same id {row_id[:80]!r}; "
                f"make the ids unique, or choose another column with {option('id_column')}"
            )
        return True

    def has_the_texts_of(self, connection: Connection, job_id: str) -> bool:
        names = ["text_a", "text_b"] if self._table is Pair else ["text"]
        return all(
            list(map(list, inputs.read_columns(connection, self._table, job_id, first, first + count, names)))
            == columns[2 : 2 + len(names)]
            for (_, first, count, _), columns, _ in self._read()
        )


def _check_size(options: JobOptions, extent: Extent) -> None:
    if options.kind == "matrix" and extent.rows > limits.MATRIX_ROWS:
        raise InputError(f"a matrix takes at most {limits.MATRIX_ROWS:,} texts; for more, use search or dedup")
    most = limits.ROWS if options.texts_per_row == 2 else limits.CORPUS_ROWS
    if extent.rows > most:
        raise InputError(f"a {options.kind} job takes at most {most:,} rows; split the input")
    most = limits.PIECE_SEARCH_CHARACTERS if "bert_wmd" in options.used_metrics else limits.CORPUS_CHARACTERS
    if options.texts_per_row == 1 and extent.characters > most:
        raise InputError(f"a {options.kind} job by {options.used_metrics[0]} takes at most {most:,} characters")
