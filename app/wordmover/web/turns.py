"""How much costly work requests may have under way at once. The rest wait, unread and without a thread."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from wordmover.web.errors import error_response

# One large comparison can take 0.5 GB, and parsing a body several times its size.
_AT_ONCE = {"large comparison": 1, "comparison": 4, "large submission": 2, "export": 8, "many questions": 2}
_LARGE_COMPARISON_BYTES, _LARGE_SUBMISSION_BYTES = 2**15, 2**20
_PATIENCE_SECONDS = 30


def _kind_of(scope: Scope) -> str | None:
    if scope["type"] != "http":
        return None
    if scope["method"] != "POST":
        is_export = scope["path"].endswith(("/export", "/download"))
        return "export" if is_export else "large comparison" if "/pairs/" in scope["path"] else None
    headers = Headers(scope=scope)
    size = float("inf") if "transfer-encoding" in headers else int(headers.get("content-length", 0))
    if scope["path"] in ("/v1/compare", "/compare"):
        return "large comparison" if size > _LARGE_COMPARISON_BYTES else "comparison"
    if scope["path"].startswith(("/v1/collections/", "/collections/")):
        return "many questions" if size > _LARGE_COMPARISON_BYTES else None
    return "large submission" if size > _LARGE_SUBMISSION_BYTES else None


class Turns:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._places = {kind: asyncio.Semaphore(count) for kind, count in _AT_ONCE.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        kind = _kind_of(scope)
        if kind is None:
            await self._app(scope, receive, send)
            return
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self._places[kind].acquire()
        except TimeoutError:
            busy = error_response(
                scope,
                503,
                f"the server is busy with another request of its kind ({kind}); try again",
                headers={"Retry-After": "10"},
            )
            await busy(scope, receive, send)
            return
        try:
            await self._app(scope, receive, send)
        finally:
            self._places[kind].release()
