"""A block is a run of an input's records, which can be stored and given back unchanged."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice, repeat
from typing import Any, ClassVar

from wordmover_engine.errors import InputError
from wordmover_tasks.reading import cells, vectors
from wordmover_tasks.reading.columns import Expected

Record = dict[str, Any]

# Large enough to compress and insert well, and small enough to load for one page of results.
BLOCK_ROWS, BLOCK_BYTES = 5000, 2**20


@dataclass(frozen=True)
class Origin:
    """Where a block comes from, and all that is needed to write such a file again."""

    file: str | None = None
    format: str | None = None
    # The columns of a record that is a text or a tuple.
    bare: Sequence[str] = ()
    # A table's header as written, and the distinct names that its columns get.
    header: Sequence[str] = ()
    columns: Sequence[str] = ()
    sheet: str | None = None
    # Counted from 1, and 0 for a table without a header.
    header_row: int | None = None
    # Of a CSV file: its header's line, and the arguments of `csv.reader`.
    head: str = ""
    dialect: dict[str, Any] = field(default_factory=dict)
    encoding: str = "utf-8"
    # Choices that the user should hear of.
    notes: Sequence[str] = ()

    @property
    def has_bom(self) -> bool:
        return self.encoding == "utf-8-sig"


class Block:
    """`items` are the rows as the block holds them. Here they are the records themselves."""

    form: ClassVar[str] = "values"

    def __init__(self, items: Any, origin: Origin | None = None) -> None:
        self.items, self.origin = items, origin or Origin()

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def records(self) -> list[Record]:
        records: list[Record] = self.items
        return records

    @cached_property
    def names(self) -> list[str]:
        origin = self.origin
        if not origin.columns:
            return list(dict.fromkeys(chain.from_iterable(self.records)))
        named = zip(origin.columns, origin.header, strict=True)
        return [name for name, written in named if written.strip() or not all(map(cells.is_blank, self.column(name)))]

    def column(self, name: str) -> list[Any]:
        return [record.get(name) for record in self.records]

    def vectors(self, name: str) -> list[bytes]:
        return list(map(vectors.packed, self.column(name)))

    def some_of(self, names: Sequence[str]) -> Iterator[Record]:
        """Each row's cells in these columns."""
        return map(dict, map(zip, repeat(names), zip(*map(self.column, names), strict=True)))

    def typed(self, name: str) -> Any:
        """The column as an Arrow table if it has a declared type, else as a list."""
        return self.column(name)

    def typed_like(self, name: str, values: list[Any]) -> Any:
        """Other values of that column, as `typed` gives it."""
        return values

    def take(self, positions: Sequence[int]) -> Block:
        return type(self)([self.items[position] for position in positions], self.origin)

    @cached_property
    def data(self) -> bytes:
        return cells.dump_typed(self.items)

    @classmethod
    def load(cls, data: bytes, origin: Origin) -> Block:
        return cls(cells.load_typed(data), origin)


def as_record(item: Any, bare: Sequence[str], where: str) -> Record:
    """From a mapping, a text, or a tuple of the `bare` columns that may start with an id."""
    if isinstance(item, Mapping):
        return {str(name): value for name, value in item.items()}
    values = item if isinstance(item, tuple | list) else (item,)
    if hasattr(values, "_fields") and any(map(Expected(bare=bare).knows, values._fields)):
        return dict(zip(values._fields, values, strict=True))
    if len(values) not in (len(bare), len(bare) + 1):
        raise InputError(f"{where} has {len(values)} values; expected ({', '.join(bare)}) or (id, {', '.join(bare)})")
    return dict(zip(["id", *bare][-len(values) :], values, strict=True))


def _as_records(items: list[Any], bare: Sequence[str], first_row: int) -> list[Record]:
    kinds = set(map(type, items))
    if kinds == {dict} and set(map(type, chain.from_iterable(items))) == {str}:
        return items
    if kinds == {str} and len(bare) == 1:
        return [{bare[0]: item} for item in items]
    if kinds <= {tuple, list} and set(map(len, items)) == {len(bare)}:
        return [dict(zip(bare, item, strict=False)) for item in items]
    return [as_record(item, bare, f"row {row}") for row, item in enumerate(items, first_row)]


def blocks_of(items: Iterable[Any], origin: Origin) -> Iterator[Block]:
    """There is always one. Each takes as many rows as would have fitted the last."""
    remaining, row, size = iter(items), 1, 16
    while (taken := list(islice(remaining, size))) or row == 1:
        block = Block(_as_records(taken, origin.bare, row), origin)
        yield block
        if not taken:
            return
        row += len(taken)
        size = max(min(16 * size, BLOCK_BYTES * len(taken) // len(block.data), BLOCK_ROWS), 1)
