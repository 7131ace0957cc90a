"""The stage that plans a dedup job from its stored rows: after a re-cut, a retry on a collection, or an upgrade."""

from wordmover_db import inputs, matches, shards
from wordmover_tasks.kinds import dedup
from wordmover_tasks.kinds.kind import Store
from wordmover_tasks.running.work import Work
from wordmover_tasks.submitting.plan import Extent


def plan(work: Work) -> Store:
    job, options = work.job, work.options_as(dedup.DedupOptions)
    rows, reference = (Extent(options, is_reference, dimensions=work.dimensions) for is_reference in (False, True))
    with work.database.read() as connection:
        for extent, count in ((rows, job.row_count), (reference, job.reference_count)):
            for lengths, sizes in inputs.text_sizes(connection, work.input_table(extent.is_reference), job.id, count):
                extent.add_sizes(sum(lengths), sizes)
            extent.close_run()
        # A re-cut may bring its verdicts along.
        judged = (dedup.NEIGHBOURS.name, dedup.MATCH.name) if matches.exist(connection, job.id) else ()
    spans = [span for span in dedup.KIND.spans(options, rows, reference) if span.stage not in judged]
    return lambda connection: shards.add(connection, job.id, spans)
