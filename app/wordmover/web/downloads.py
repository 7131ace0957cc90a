"""A file as a streamed response."""

import re
from collections.abc import Generator
from itertools import chain
from typing import Any
from urllib.parse import quote

from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from wordmover.collection import Collection
from wordmover.files.formats import Format
from wordmover.files.writing import encode
from wordmover.job import Job
from wordmover_tasks.reading.cells import storable

_MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "json": "application/json",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "txt": "text/plain",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
_UNFIT = re.compile(r"[^\w .()+-]")
ANY_FORMAT: dict[int | str, dict[str, Any]] = {200: {"content": {kind: {} for kind in _MEDIA_TYPES.values()}}}


def download(chunks: Generator[bytes], name: str, file_format: Format) -> StreamingResponse:
    """The first chunk is made now, so that a refusal still gets its status."""
    whole = f"{_UNFIT.sub('_', storable(name))}.{file_format}"
    plain = f'attachment; filename="{whole.encode("ascii", "replace").decode().replace("?", "_")}"'
    disposition = {"Content-Disposition": plain if whole.isascii() else f"{plain}; filename*=UTF-8''{quote(whole)}"}
    body, ending = chain([next(chunks, b"")], chunks), BackgroundTask(chunks.close)
    return _Export(body, headers=disposition, media_type=_MEDIA_TYPES[file_format], background=ending)


def results_of(job: Job[Any], file_format: Format, **filters: Any) -> StreamingResponse:
    def chunks() -> Generator[bytes]:
        with job.output(typed=file_format == "parquet", **filters) as output:
            yield from encode(file_format, output.table())

    with job.output(**filters) as output:
        name = output.file_name
    return download(chunks(), name, file_format)


def rows_of(collection: Collection, file_format: Format) -> StreamingResponse:
    def chunks() -> Generator[bytes]:
        with collection.table() as table:
            yield from encode(file_format, table)

    return download(chunks(), collection.name, file_format)


class _Export(StreamingResponse):
    async def __call__(self, *exchange: Any) -> None:
        """Its snapshot ends with it, even if the client leaves midway."""
        ending, self.background = self.background, None
        try:
            await super().__call__(*exchange)
        finally:
            if ending:
                await ending()
