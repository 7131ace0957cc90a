"""An input that has been read to a temporary file, and waits to be stored."""

import marshal
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from typing import IO, Any

from sqlalchemy import Connection

from wordmover_db import blocks, inputs
from wordmover_db.database import insert_columns
from wordmover_db.schema import InputPair, InputText, ReferenceText
from wordmover_engine.errors import InputError, Unavailable, option
from wordmover_tasks.reading.cells import storable
from wordmover_tasks.reading.columns import ONE_TEXT, TWO_TEXTS
from wordmover_tasks.reading.rows import RowReader, Rows
from wordmover_tasks.submitting.plan import Extent

_Columns = dict[str, list[Any] | None]


class Spool:
    def __init__(
        self, file: IO[bytes], reader: RowReader, extent: Extent, check: Callable[[Rows, Extent], None]
    ) -> None:
        self._file, self.extent, self.digest = file, extent, 0
        self._table: inputs.InputTable = (
            ReferenceText if extent.is_reference else InputPair if reader.pairs else InputText
        )
        self._places: list[blocks.Place] = []
        self._gave_ids, self._marks = False, 0
        for rows in reader:
            extent.dimensions = reader.dimensions
            extent.add(*rows.compared)
            check(rows, extent)
            self._write(rows)
        extent.close_run()

    @property
    def files(self) -> int:
        return len({place.file for place in self._places} - {None})

    def _write(self, rows: Rows) -> None:
        if given := list(filter(None, rows.ids)):
            self._gave_ids = True
            marked = (text for text in given if text[0] == "#")
            self._marks = max([self._marks, *(len(text) - len(text.lstrip("#")) for text in marked)])
        # Later versions would make the bytes depend on object identity.
        columns = marshal.dumps(rows.stored_columns(), 2)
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
        for place, columns, block in self._read():
            ids = [text or f"{prefix}{row}" for row, text in zip(place.rows, columns.pop("id") or (), strict=True)]
            insert_columns(connection, self._table, {"job_id": job_id}, row_no=place.rows, id=ids, **columns)
            blocks.add(connection, job_id, self._table is ReferenceText, place, block)
        repeated = self._gave_ids and inputs.first_repeated_id(connection, self._table, job_id)
        if not repeated:
            return False
        if self.files > 1 and not in_collection:
            for place in self._places:
                inputs.prefix_ids(connection, self._table, job_id, place.rows, f"{place.file}:")
            repeated = inputs.first_repeated_id(connection, self._table, job_id)
        if repeated:
            where = " of the reference" if self._table is ReferenceText else ""
            raise InputError(
                f"rows {repeated.first} and {repeated.last}{where} have the same id {repeated.id[:80]!r}; "
                f"make the ids unique, or choose another column with {option('id_column')}"
            )
        return True

    def has_the_texts_of(self, connection: Connection, job_id: str) -> bool:
        names = list(TWO_TEXTS if self._table is InputPair else ONE_TEXT)
        return all(
            list(map(list, inputs.read_columns(connection, self._table, job_id, place.rows, names)))
            == [columns[name] for name in names]
            for place, columns, _ in self._read()
        )
