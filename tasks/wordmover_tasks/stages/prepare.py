"""The stage that does the costly work on each text of a corpus once, and loading what it left."""

from wordmover_engine.encoders.recipe import Role
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.prepared import Prepared, join, prepare
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work


def artifact_of(reference: bool) -> str:
    return "prepared_reference" if reference else "prepared"


def prepare_texts(work: Work) -> Store:
    rows, asks = work.text_columns(), work.options.asks_queries
    role: Role = "document" if work.span.reference else "query" if asks else "text"
    prepared = prepare(rows.compared, work.context, work.preparer.encoding(rows.vector, role))
    return work.saving(artifact_of(work.span.reference), prepared.to_arrays())


def prepared_batch(work: Work) -> Batch:
    """The reference's rows, if they were prepared, and then the input's."""

    def load() -> Batch:
        parts = (arrays for reference in (True, False) for arrays in work.artifacts(artifact_of(reference)))
        return join(list(map(Prepared.from_arrays, parts))).batch(work.context)

    return work.remember("batch", load)
