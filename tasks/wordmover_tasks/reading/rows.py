"""From the blocks of an input to the rows of a job."""

from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from wordmover_engine import records
from wordmover_engine.errors import InputError, option
from wordmover_tasks import limits
from wordmover_tasks.reading import columns
from wordmover_tasks.reading.blocks import Block
from wordmover_tasks.reading.cells import as_key, as_text, is_blank, json_of, storable
from wordmover_tasks.reading.choice import Choice
from wordmover_tasks.reading.columns import Expected
from wordmover_tasks.reading.fields import CHAT, fields_in
from wordmover_tasks.reading.sample import Sample
from wordmover_tasks.reading.times import seconds_since_epoch
from wordmover_tasks.reading.vectors import INVALID, NUMBER_BYTES


class Rows(NamedTuple):
    """The rows of one block, by column. A column that is None is empty, and an id that is None was not given."""

    block: Block
    numbers: range
    ids: list[str | None]
    problems: list[str | None]
    # One column, or the two of a pair.
    texts: list[list[str]]
    extras: list[str] | None = None
    groups: list[str] | None = None
    times: list[float] | None = None
    # All that is compared, where that is more than the text.
    records: list[str | None] | None = None
    keep_values: list[str | None] | None = None
    vectors: list[bytes | None] | None = None

    def stored_columns(self) -> dict[str, list[Any] | None]:
        """By their names in the table of pairs, or of texts."""
        own: dict[str, list[Any] | None] = {"id": self.ids, "problem": self.problems, "vector": self.vectors}
        if len(self.texts) == 2:
            return own | dict(zip(columns.TWO_TEXTS, self.texts, strict=True))
        own |= {"text": self.texts[0], "extra": self.extras, "group_key": self.groups, "time": self.times}
        return own | {"record": self.records, "keep_value": self.keep_values}

    @property
    def compared(self) -> list[list[str]]:
        if self.records is None:
            return self.texts
        return [[record or text for record, text in zip(self.records, self.texts[0], strict=True)]]


class RowReader:
    def __init__(self, blocks: Iterable[Block], expected: Expected) -> None:
        sample = Sample(blocks)
        self._blocks, self.pairs, self._expected = sample.blocks, expected.pairs, expected
        # Of the user's vectors: those of the first row that has one, unless they are set beforehand.
        self.dimensions = 0
        self.choice = Choice(sample, expected)
        self.notes: dict[str, None] = {}
        self.not_compared, self._has_text, self._first_problem = 0, False, ""
        self._filled: set[str] = set()
        self._has_records = False
        self.other_columns: dict[str, None] = {}

    @property
    def layout(self) -> dict[str, Any]:
        """Complete once all rows are read."""
        choice = self.choice
        return {
            "columns": list(choice.names or choice.texts),
            "id": choice.id,
            "texts": [n for n in choice.texts if n == choice.texts[0] or n in self._filled or self.pairs],
            "records": self._has_records,
            "uncompared": [name for name in choice.free if name not in choice.texts],
        }

    def texts(self) -> Iterator[str]:
        return (text for rows in self for text in rows.texts[0])

    def __iter__(self) -> Iterator[Rows]:
        row, file = 1, None
        for block in self._blocks:
            self.notes.update(dict.fromkeys(block.origin.notes))
            self.choice.admit(block.names)
            if len(block) and block.origin.file != file:
                file = block.origin.file
                self._check_file(block)
            yield self._rows(block, range(row, row + len(block)))
            row += len(block)
        if self._first_problem and not self._has_text:
            raise InputError(
                f"there are no texts to compare: {self._first_problem}. "
                f"Give texts, or choose their column with {option('text_columns')}"
            )

    def _check_file(self, block: Block) -> None:
        choice, origin = self.choice, block.origin
        header = [name.strip() for name in origin.header]
        for name in filter(None, [*choice.texts, choice.id, choice.group, choice.time, choice.keep_by]):
            if header.count(name) > 1:
                raise InputError(f"{origin.file} has two columns named {name[:40]!r}; rename one")
        for names in [[name] for name in choice.texts] if self.pairs else [choice.texts]:
            if not any(columns.find(name, block.names) for name in names):
                raise InputError(
                    f"{origin.file} has no column {names[0][:40]!r}; its columns are {columns.listing(block.names)}"
                )

    def _rows(self, block: Block, numbers: range) -> Rows:
        def own(name: str) -> str:
            """Files of one corpus may spell a name differently."""
            return columns.find(name, block.names) or name

        choice = self.choice
        problems: list[str | None] = [None] * len(block)
        ids = _ids(block.column(own(choice.id)), numbers) if choice.id else problems.copy()
        if self.pairs:
            texts = [self._texts(name, block.column(own(name)), problems) for name in choice.texts]
            rows = Rows(block, numbers, ids, problems, texts)
        else:
            main, whole = self._records({name: block.column(own(name)) for name in choice.labels}, problems)
            rows = Rows(block, numbers, ids, problems, [main], records=whole if self._expected.whole_records else None)
        self._count_and_check(rows)
        groups, times, values = (
            list(zip(numbers, block.column(own(name)), strict=True)) if name else []
            for name in (choice.group, choice.time, choice.keep_by)
        )
        return rows._replace(
            extras=self._extras(rows, own(choice.texts[0]), {*map(own, filter(None, (choice.id, *choice.vectors)))}),
            vectors=self._vectors(rows, list(map(own, choice.vectors))) if choice.vectors else None,
            groups=[storable(as_key(cell)) for _, cell in groups] or None,
            times=[_time(cell, row, str(choice.time)) for row, cell in times] or None,
            keep_values=[_keep_value(cell, row) for row, cell in values] or None,
        )

    def _extras(self, rows: Rows, main: str, stored_apart: set[str]) -> list[str] | None:
        if not self._expected.other_columns:
            return None
        is_odd = self._expected.odd_main_cells and rows.records and rows.block.column(main) != rows.texts[0]
        others = [name for name in rows.block.names if name not in stored_apart and (is_odd or name != main)]
        if not others:
            return None
        self.other_columns.update(dict.fromkeys(others))
        extras = [json_of(cells).decode() for cells in rows.block.some_of(others)]
        if max(map(len, extras), default=0) > limits.OTHER_COLUMNS_BYTES:
            row, limit = rows.numbers[extras.index(max(extras, key=len))], limits.OTHER_COLUMNS_BYTES
            raise InputError(f"row {row}: its other columns exceed the limit of {limit:,} characters")
        return extras

    def _vectors(self, rows: Rows, names: list[str]) -> list[bytes | None]:
        """None for a row that lacks one, as only a row without a text may."""
        sides = list(map(rows.block.vectors, names))
        for name, vectors, texts in zip(names, sides, rows.compared, strict=True):
            self.dimensions = self.dimensions or len(next(filter(None, vectors), b"")) // NUMBER_BYTES
            size = min(self.dimensions, limits.VECTOR_DIMENSIONS) * NUMBER_BYTES
            for row, vector, text in zip(rows.numbers, vectors, texts, strict=True):
                if (len(vector) != size or not size) and (vector or text.strip()):
                    raise InputError(f"row {row}: {name[:40]!r} {_fault_of(vector, self.dimensions)}")
        return [b"".join(both) if all(both) else None for both in zip(*sides, strict=True)]

    def _texts(self, name: str, cells: list[Any], problems: list[str | None]) -> list[str]:
        if not set(map(type, cells)) <= {str}:
            for at, cell in enumerate(cells):
                if (text := as_text(cell)) is None:
                    text, problems[at] = json_of(cell).decode(), f"{storable(name)} is not a text"
                cells[at] = text
        return list(map(storable, cells))

    def _records(
        self, cells: dict[str, list[Any]], problems: list[str | None]
    ) -> tuple[list[str], list[str | None] | None]:
        """The main texts, and the records that are more than those."""
        name, labels = self.choice.texts[0], self.choice.parts
        main, lone = cells[name], len(cells) == 1
        if lone and labels != [CHAT] and set(map(type, main)) <= {str, type(None)}:
            return self._texts(name, main, problems), None
        labels = [CHAT] if lone else labels  # A lone column may hold chats, whatever its name.
        self._filled.update(n for n in cells.keys() - self._filled if not all(map(is_blank, cells[n])))
        # A record with nothing but its leading part is a plain text, as it is in a file without the other columns.
        leading = next((part for part in columns.COMPANIONS if part in labels), labels[0])
        whole: list[str | None] = [None] * len(main)
        for at, row in enumerate(zip(*cells.values(), strict=True)):
            fields = [field for label, cell in zip(labels, row, strict=True) for field in fields_in(label, cell)]
            alone = len(fields) == 1 and fields[0].label == leading
            if alone and lone:  # A text, or a cell that is none.
                continue
            record = fields[0].value if alone and not fields[0].exact else records.packed(fields)
            if lone or as_text(main[at]) is None:
                main[at] = records.shown(record)
            if record and record != main[at]:
                whole[at] = storable(record)
        self._has_records |= any(whole)
        return self._texts(name, main, problems), whole

    def _count_and_check(self, rows: Rows) -> None:
        unusable = {at for at, problem in enumerate(rows.problems) if problem} if any(rows.problems) else set()
        if unusable and not self._first_problem:
            at = min(unusable)
            self._first_problem = f"in row {rows.numbers[at]}, {rows.problems[at]}"
        for texts in rows.compared:
            if max(map(len, texts), default=0) > limits.TEXT_CHARACTERS:
                row, text = next(p for p in zip(rows.numbers, texts, strict=True) if len(p[1]) > limits.TEXT_CHARACTERS)
                raise InputError(
                    f"row {row}: a text has {len(text):,} characters; the limit is {limits.TEXT_CHARACTERS:,}"
                )
            if not all(texts) or any(map(str.isspace, texts)):
                unusable.update(at for at, text in enumerate(texts) if not text or text.isspace())
        self.not_compared += len(unusable)
        self._has_text |= len(unusable) < len(rows.numbers)


def _ids(cells: list[Any], numbers: range) -> list[str | None]:
    kinds = set(map(type, cells))
    ids: list[Any] = cells if kinds == {str} else list(map(str if kinds == {int} else as_text, cells))
    if None in ids or max(map(len, ids), default=0) > limits.ID_CHARACTERS:
        row = next(
            row for row, text in zip(numbers, ids, strict=True) if text is None or len(text) > limits.ID_CHARACTERS
        )
        raise InputError(f"row {row}: an id must be a text or number of at most {limits.ID_CHARACTERS} characters")
    return ids if kinds == {int} else [storable(text) if text and not text.isspace() else None for text in ids]


def _fault_of(vector: bytes, dimensions: int) -> str:
    if not vector or vector == INVALID:
        return "is no list of finite numbers" if vector else "has no vector"
    count, most = len(vector) // NUMBER_BYTES, limits.VECTOR_DIMENSIONS
    return f"has {count:,} numbers; " + (
        f"the limit is {most:,}" if count > most else f"the others have {dimensions:,}"
    )


def _time(cell: Any, row: int, name: str) -> float:
    try:
        return seconds_since_epoch(cell)
    except ValueError, OverflowError:
        raise InputError(
            f"row {row}: {str(cell or '')[:40]!r} in {name!r} is no time, or an ambiguous one; "
            "write the year first, as in 2024-03-31 08:00"
        ) from None


def _keep_value(cell: Any, row: int) -> str | None:
    """As digits, since a double cannot tell long serial numbers apart."""
    text = as_key(cell).lower()
    try:
        number = Decimal({"true": "1", "false": "0", "": "nan"}.get(text, text))
        return None if number.is_nan() else str(number)
    except InvalidOperation:
        pass
    try:
        return repr(seconds_since_epoch(cell))
    except ValueError, OverflowError:
        raise InputError(
            f"row {row}: {option('keep_by')} needs numbers or times, and {as_key(cell)[:40]!r} is neither"
        ) from None
