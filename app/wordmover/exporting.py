"""Writing a job's output to a file, or a cleaned file for each input file to a folder."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from sqlalchemy import Connection

from wordmover.files import targets
from wordmover.files.formats import DOCUMENTS, Format
from wordmover.files.writing import encode, write_file
from wordmover.originals import Originals
from wordmover.output import Output
from wordmover_db.jobs import JobRecord
from wordmover_db.results import Filters
from wordmover_engine.errors import InputError
from wordmover_tasks.kinds import kind_named
from wordmover_tasks.reading.cells import encodable


def export(connection: Connection, job: JobRecord, filters: Filters, target: str | Path) -> None:
    path, sources, folder = Path(target), set(job.layout["sources"]), targets.names_a_folder(target)
    targets.check_target(path, sources, folder)
    if not folder:
        write_file(path, Output(connection, job, filters, typed=targets.format_for(path) == "parquet").table())
        return
    if "only" not in kind_named(job.kind).filters or filters.only == "spared":
        raise InputError(targets.NO_FOLDER)
    filters = replace(filters, only=filters.only or "kept")
    originals = Originals(connection, job, kind_named(job.kind).cleans_second_input)
    firsts = originals.first_blocks(filters.file)
    if not firsts or not all(place.file for place in firsts):
        raise InputError(f"job {job.id} has no input file to name its output after; name a file such as out.jsonl")
    for place in firsts:  # Before any is written.
        _below(path, str(place.file), sources)
    for place in firsts:
        output = Output(connection, job, replace(filters, file=place.file), input=originals)
        table = output.table()
        if table.origin.format != DOCUMENTS:
            chunks = encode(cast(Format, table.origin.format), table)
            targets.save(_below(path, str(place.file), sources), chunks, make_folder=True)
            continue
        for record in (record for block in table.blocks for record in block.records):
            targets.save(_below(path, record["id"], sources), [encodable(record["text"]).encode()], make_folder=True)


def _below(folder: Path, name: str, sources: set[str]) -> Path:
    """An uploaded file may have any name."""
    if Path(name).is_absolute() or ".." in Path(name).parts or not Path(name).name:
        raise InputError(f"the input's name {name[:80]!r} leads out of {folder}; name a file such as out.jsonl")
    if targets.path_digest(folder / name) in sources:
        raise InputError(f"{folder / name} is an input of this job; write to another folder")
    return folder / name
