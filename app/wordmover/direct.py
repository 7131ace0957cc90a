"""Work that is done in the caller's own process, with no job: one pair, and calibration."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from wordmover.sources import Source, records_of
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.errors import InputError
from wordmover_engine.metrics.names import is_fitted, needs_corpus, needs_reference
from wordmover_engine.models.store import DEFAULT_MODEL
from wordmover_engine.reports import Calibration, Comparison
from wordmover_tasks import columns, limits
from wordmover_tasks.options import CalibrateOptions, CompareOptions, DedupOptions, MetricOptions, ScoreOptions
from wordmover_tasks.rows import RowReader, storable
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
def _opened(settings: Settings) -> Iterator["Database"]:
    from wordmover_db.database import Database
    from wordmover_db.migrate import migrate

    database = Database(settings.database_url)
    try:
        migrate(database)
        yield database
    finally:
        database.close()


def _context(settings: Settings, options: MetricOptions) -> "Context":
    store = settings.models
    if options.model == DEFAULT_MODEL and DEFAULT_MODEL not in store.names():
        from wordmover_tasks.shared_model import obtain

        with _opened(settings) as database:
            obtain(database, store)
    fingerprint = store.fingerprint(options.model)

    from wordmover_engine.metrics.batch import Context
    from wordmover_engine.models.model import load_model

    return Context(load_model(store, fingerprint), options.text_settings(), blend=options.blend)


def compare(
    settings: Settings, text_a: str, text_b: str, options: CompareOptions, reference: Source | None
) -> Comparison:
    for name, text in (("text_a", text_a), ("text_b", text_b)):
        if not isinstance(text, str) or len(text) > limits.TEXT_CHARACTERS:
            raise InputError(f"{name} must be a text of at most {limits.TEXT_CHARACTERS:,} characters")
    metrics = options.used_metrics
    if reference is None and not options.statistics_from and (metric := next(filter(needs_corpus, metrics), None)):
        raise InputError(needs_reference(metric), "reference")
    context = _context(settings, options)
    if options.statistics_from:
        context = _with_stored_statistics(settings, options, context)
    elif reference is not None and any(map(is_fitted, metrics)):
        from wordmover_engine.metrics.statistics import fit

        texts = (row[3] for row in RowReader(records_of(reference), DedupOptions(), 1))
        context = replace(context, statistics=fit(metrics, iter(lambda: list(islice(texts, 5000)), []), context))

    from wordmover_engine.comparison import compare as compare_pair

    rule = Rule(match=options.match, fast=options.fast)
    return compare_pair(storable(text_a), storable(text_b), metrics, options.passages, rule, context)


def _with_stored_statistics(settings: Settings, options: CompareOptions, context: "Context") -> "Context":
    from wordmover_db.inputs import load_artifacts
    from wordmover_engine.arrays import from_bytes
    from wordmover_tasks.reuse import STATISTICS, check_statistics

    with _opened(settings) as database, database.read() as connection:
        [stored] = load_artifacts(connection, check_statistics(connection, options), STATISTICS)
    return replace(context, statistics=from_bytes(stored))


def calibrate(settings: Settings, source: Source, options: CalibrateOptions) -> Calibration:
    records = [
        dict(zip(("text_a", "text_b", "label"), record, strict=False)) if isinstance(record, tuple | list) else record
        for record in islice(records_of(source, options.text_columns, pairs=True), limits.CALIBRATION_PAIRS + 1)
    ]
    if not 0 < len(records) <= limits.CALIBRATION_PAIRS:
        raise InputError(f"calibration takes 1 to {limits.CALIBRATION_PAIRS:,} labelled pairs")
    reader = RowReader(records, ScoreOptions(text_columns=options.text_columns), 2)
    names = list(reader.columns)
    label_column = columns.named(next((name for name in _LABEL_NAMES if columns.find(name, names)), "label"), names)
    pairs = []
    for (row, _, _, text_a, text_b), record in zip(reader, records, strict=True):
        label = str(record.get(label_column)).strip().lower()
        if label not in _LABELS:
            raise InputError(f"row {row}: the label {label[:20]!r} is neither 1 (duplicates) nor 0")
        pairs.append((text_a, text_b, _LABELS[label]))
    if len({label for *_, label in pairs}) < 2:
        raise InputError("calibration needs both kinds of pairs: some labelled 1 and some labelled 0")

    from wordmover_engine.calibration import calibrate as sweep

    return sweep(
        pairs,
        Rule(options.metric, match=options.match, fast=options.fast),
        options.precision,
        _context(settings, options),
    )
