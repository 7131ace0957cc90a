"""A file as a streamed response."""

from collections.abc import Generator
from itertools import chain
from typing import Any

from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from wordmover.files.formats import Format

_MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "json": "application/json",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "txt": "text/plain",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
ANY_FORMAT: dict[int | str, dict[str, Any]] = {200: {"content": {kind: {} for kind in _MEDIA_TYPES.values()}}}


def download(chunks: Generator[bytes], name: str, file_format: Format) -> StreamingResponse:
    """The first chunk is made now, so that a refusal still gets its status."""
    disposition = {"Content-Disposition": f'attachment; filename="{name}.{file_format}"'}
    body, ending = chain([next(chunks, b"")], chunks), BackgroundTask(chunks.close)
    return _Export(body, headers=disposition, media_type=_MEDIA_TYPES[file_format], background=ending)


class _Export(StreamingResponse):
    async def __call__(self, *exchange: Any) -> None:
        """Its snapshot ends with it, even if the client leaves midway."""
        ending, self.background = self.background, None
        try:
            await super().__call__(*exchange)
        finally:
            if ending:
                await ending()
