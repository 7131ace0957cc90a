"""Which column of an input is what. Where the user names none and the choice is doubtful, it is refused."""

from collections.abc import Collection, Sequence

from wordmover_engine.errors import InputError, option
from wordmover_tasks.reading import columns
from wordmover_tasks.reading.columns import Expected
from wordmover_tasks.reading.fields import CHAT
from wordmover_tasks.reading.sample import Sample

# In UTF-8: a label such as Mrs or 先生, and a sentence or more.
_LABEL_BYTES, _PROSE_BYTES = 6, 60
_PART_ORDER = {part: number for number, part in enumerate(columns.PARTS)}


class Choice:
    """`texts` are the two columns of a pair, or else those of a record, with its main text first."""

    def __init__(self, sample: Sample, expected: Expected) -> None:
        """Where it lacks an optional column of texts or ids, one is chosen as usual."""
        self.names = dict.fromkeys(sample.names)
        self.id = self.group = self.time = self.keep_by = self._echo = None
        self.vectors = list[str]()
        self.texts = list(columns.TWO_TEXTS if expected.pairs else columns.ONE_TEXT)
        self._is_empty, self._named = not sample.rows, False
        # The parts that may join a record when their column appears later in the input.
        self._open_to: Collection[str] = ()
        if self._is_empty:
            return
        names, whole = sample.names, expected.whole_records
        lacking = {name for name in expected.optional if name and not columns.find(name, names)}
        self.group, self.time, self.keep_by = (
            columns.named(name, names) if name and name not in lacking else None
            for name in (expected.group, expected.time, expected.keep_by)
        )
        self.vectors = [columns.named(name, names) for name in expected.vectors]
        self._echo = "text" if _echoes_a_column(sample) else None
        wanted = [name for name in expected.texts if name not in lacking]
        wanted_id = None if expected.id in lacking else expected.id
        usual_id = next(filter(None, (columns.find(name, names) for name in columns.ID_NAMES)), None)
        self.id = columns.named(wanted_id, names) if wanted_id else usual_id
        if wanted:
            self.texts, self._named = [columns.named(name, names) for name in wanted], True
            self.texts = list(dict.fromkeys(self.texts)) if whole else self.texts
        elif expected.pairs:
            self.texts = _pair(self.free, names)
        else:
            self.texts, self._open_to = [_main(self.free, sample)], columns.PARTS if whole else ()
            self.admit(())
            _check(self.texts, self.free, sample, whole_records=whole)

    @property
    def free(self) -> list[str]:
        taken = self.id, self.group, self.time, self.keep_by, self._echo, *self.vectors
        return [name for name in self.names if name not in taken]

    def admit(self, names: Sequence[str]) -> None:
        """Takes note of further columns: a key of JSON Lines may first appear on any line."""
        self.names.update(dict.fromkeys(names))
        leads = [part for part in map(columns.part_of, self.free) if part in columns.COMPANIONS]
        parts = {*leads, *(part for lead in leads for part in columns.COMPANIONS[lead])}.intersection(self._open_to)
        self.texts += [n for n in self.free if columns.part_of(n) in parts and not columns.find(n, self.texts)]

    @property
    def labels(self) -> dict[str, str]:
        """Each compared column's label in a record, in an order that does not depend on the file's."""
        labels = {name: columns.part_of(name) for name in self.texts}
        if self._named and len(set(labels.values())) < len(labels):
            labels = {name: columns.plain(name) for name in labels}
        return dict(sorted(labels.items(), key=lambda pair: (_PART_ORDER.get(pair[1], len(_PART_ORDER)), pair[::-1])))

    @property
    def parts(self) -> list[str]:
        return list(self.labels.values())

    def narrow_to(self, parts: Collection[str]) -> None:
        """Columns that the user named stay. With none of these parts, the main text is left."""
        if not self._named:
            self.texts = [name for name in self.texts if columns.part_of(name) in parts] or self.texts[:1]
            self._open_to = parts

    def agree_with(self, reference: Choice) -> None:
        """Two inputs are compared by the parts that both have."""
        if self._is_empty or reference._is_empty:
            return
        common = set(self.parts) & set(reference.parts)
        self.narrow_to(common)
        reference.narrow_to(common)
        if self._named and len(self.parts) > 1 and self.parts != reference.parts:
            raise InputError(
                f"the rows to check against have the columns {columns.listing(list(reference.names))}; "
                f"they need all that {option('text_columns')} names"
            )


def _echoes_a_column(sample: Sample) -> bool:
    """In dedup's own results, the field `text` may only repeat the main column of a record."""
    if not {"text", "cluster", "duplicate_of"} <= set(sample.names):
        return False
    mains = (name for name in sample.names if name != "text" and columns.plain(name) in columns.MAIN_NAMES)
    return any(columns.part_of(name) == CHAT or sample.filled(name) == sample.filled("text") for name in mains)


def _pair(free: Sequence[str], names: Sequence[str]) -> list[str]:
    for usual in columns.PAIR_NAMES:
        if len(found := [column for name in usual if (column := columns.find(name, free))]) == 2:
            return found
    raise InputError(
        f"found no columns 'text_a' and 'text_b'; the columns are {columns.listing(names)}. "
        f"Name the two with {option('text_columns')}"
    )


def _main(free: Sequence[str], sample: Sample) -> str:
    usual = [column for name in columns.MAIN_NAMES if (column := columns.find(name, free))]
    if not usual and len(free) != 1:
        raise InputError(
            f"found no column 'text'; the columns are {columns.listing(sample.names)}. "
            f"Choose with {option('text_columns')}"
        )
    return next(filter(sample.filled, usual), (usual or free)[0])


def _check(chosen: Sequence[str], free: Sequence[str], sample: Sample, whole_records: bool) -> None:
    """Refuses columns that have a usual name, while another one seems to hold the texts."""
    others = [name for name in free if name not in chosen]
    filled = list(filter(sample.filled, chosen)) if others else []
    if not others or any(columns.plain(name) in ("text", "文本") for name in filled):
        return
    size = sum(map(sample.size, filled))
    only_a_title = whole_records and list(map(columns.part_of, filled)) == ["title"]
    if size <= _LABEL_BYTES and all(isinstance(sample.filled(name)[0], str | int | float) for name in filled):
        rivals = [name for name in others if sample.size(name) > size]
        state = "holds only short labels" if filled else "is empty"
    else:
        rivals = [name for name in others if only_a_title and sample.size(name, True) >= max(_PROSE_BYTES, 2 * size)]
        state = "may be only the title"
    if rivals:
        raise InputError(
            f"the column {chosen[0][:30]!r} {state}, and {max(rivals, key=sample.size)[:30]!r} may hold the texts; "
            f"choose what to compare with {option('text_columns')}"
        )
