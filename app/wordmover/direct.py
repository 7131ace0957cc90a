"""Work that is done in the caller's own process, with no job: one pair, and calibration."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from wordmover.sources import Source, input_from
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.encoders.pins import Pin
from wordmover_engine.errors import InputError
from wordmover_engine.metrics.table import METRICS
from wordmover_engine.models.store import DEFAULT_MODEL
from wordmover_engine.reports import Calibration, Comparison
from wordmover_tasks import limits
from wordmover_tasks.options import CalibrateOptions, CompareOptions, MetricOptions
from wordmover_tasks.reading import columns
from wordmover_tasks.reading.blocks import Block
from wordmover_tasks.reading.cells import storable
from wordmover_tasks.reading.columns import TWO_TEXTS, Expected
from wordmover_tasks.reading.rows import RowReader
from wordmover_tasks.settings import Settings

if TYPE_CHECKING:
    from wordmover_db.database import Database
    from wordmover_engine.metrics.batch import Context

_LABEL_NAMES = ("label", "is_duplicate", "duplicate", "标签")
_LABELS = {
    "1": True,
    "1.0": True,
    "true": True,
    "yes": True,
    "是": True,
    "0": False,
    "0.0": False,
    "false": False,
    "no": False,
    "否": False,
}


@contextmanager
def _opened(settings: Settings) -> Iterator[Database]:
    from wordmover_db.database import Database
    from wordmover_db.migrate import migrate

    database = Database(settings.database_url)
    try:
        migrate(database)
        yield database
    finally:
        database.close()


def _context(settings: Settings, options: MetricOptions) -> Context:
    store, encoder = settings.models, options.encoder and str(Pin.of(options.encoder))
    if options.model == DEFAULT_MODEL and DEFAULT_MODEL not in store.names():
        from wordmover_tasks.shared_model import obtain

        with _opened(settings) as database:
            obtain(database, store)
    fingerprint = store.fingerprint(options.model)

    from wordmover_engine.metrics.batch import Context
    from wordmover_engine.models.model import load_model

    return Context(load_model(store, fingerprint), options.text_settings(), blend=options.blend, encoder_name=encoder)


def compare(
    settings: Settings, text_a: str, text_b: str, options: CompareOptions, reference: Source | None
) -> Comparison:
    for name, text in (("text_a", text_a), ("text_b", text_b)):
        if not isinstance(text, str) or len(text) > limits.TEXT_CHARACTERS:
            raise InputError(f"{name} must be a text of at most {limits.TEXT_CHARACTERS:,} characters")
    text_a, text_b, metrics = storable(text_a), storable(text_b), options.used_metrics
    if options.passages:
        limits.check_alignable(text_a, text_b, options.passages, "the texts")
    for metric in metrics if reference is None and not options.statistics_from else ():
        if metric.needs_corpus:
            raise metric.lacks_a_corpus()
    context = _context(settings, options)
    if options.statistics_from:
        context = _with_stored_statistics(settings, options, context)
    elif reference is not None and any(metric.is_fitted for metric in metrics):
        from wordmover_engine.metrics.statistics import fit

        texts = RowReader(input_from(reference, Expected()).blocks, Expected()).texts()
        context = replace(context, statistics=fit(metrics, iter(lambda: list(islice(texts, 5000)), []), context))

    from wordmover_engine.comparison import compare as compare_pair

    rule = Rule(match=options.match, fast=options.fast)
    return compare_pair(text_a, text_b, metrics, options.passages, rule, context)


def _with_stored_statistics(settings: Settings, options: CompareOptions, context: Context) -> Context:
    from wordmover_db.inputs import load_artifact
    from wordmover_db.schema import STATISTICS
    from wordmover_engine.arrays import from_bytes
    from wordmover_tasks.submitting.reuse import check_statistics

    with _opened(settings) as database, database.read() as connection:
        stored = load_artifact(connection, check_statistics(connection, options), STATISTICS, 0)
    return replace(context, statistics=from_bytes(stored))


def _labels(block: Block) -> list[object]:
    name = next((name for name in _LABEL_NAMES if columns.find(name, block.names)), "label")
    return block.column(columns.named(name, block.names)) if len(block) else []


def calibrate(settings: Settings, source: Source, options: CalibrateOptions) -> Calibration:
    blocks = input_from(source, Expected(options.text_columns, (*TWO_TEXTS, "label"))).blocks
    reader, pairs = RowReader(blocks, Expected(options.text_columns, TWO_TEXTS)), []
    for rows in reader:
        for row, text_a, text_b, cell in zip(rows.numbers, *rows.texts, _labels(rows.block), strict=True):
            if (label := str(cell).strip().lower()) not in _LABELS:
                raise InputError(f"row {row}: the label {label[:20]!r} is neither 1 (duplicates) nor 0")
            pairs.append((text_a, text_b, _LABELS[label]))
        if len(pairs) > limits.CALIBRATION_PAIRS:
            break
    if not 0 < len(pairs) <= limits.CALIBRATION_PAIRS:
        raise InputError(f"calibration takes 1 to {limits.CALIBRATION_PAIRS:,} labelled pairs")
    if len({label for *_, label in pairs}) < 2:
        raise InputError("calibration needs both kinds of pairs: some labelled 1 and some labelled 0")

    from wordmover_engine.calibration import calibrate as sweep

    return sweep(
        pairs,
        Rule(METRICS[options.metric], match=options.match, fast=options.fast),
        options.precision,
        _context(settings, options),
    )
