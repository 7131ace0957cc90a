"""The stage that does the costly work on each text of a corpus once, and loading what it left."""

from collections.abc import Sequence

from wordmover_engine.metrics.batch import Batch
from wordmover_engine.prepared import Prepared, join, prepare
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work


def artifact_of(reference: bool) -> str:
    return "prepared_reference" if reference else "prepared"


def compared_texts(*columns: Sequence[str]) -> list[str]:
    """From the columns text, record and problem. A row with a problem is blank."""
    return ["" if problem else record or text for text, record, problem in zip(*columns, strict=True)]


def prepare_texts(work: Work) -> Store:
    texts = compared_texts(*work.columns("text", "record", "problem"))
    prepared = prepare(texts, work.context, work.options.used_metrics[0].encodes_texts)
    return work.saving(artifact_of(work.span.reference), prepared.to_arrays())


def prepared_batch(work: Work) -> Batch:
    """The reference's rows, if they were prepared, and then the input's."""

    def load() -> Batch:
        parts = (arrays for reference in (True, False) for arrays in work.artifacts(artifact_of(reference)))
        return join(list(map(Prepared.from_arrays, parts))).batch(work.context)

    return work.remember("batch", load)
