"""Who may talk to the server, and how much they may send."""

import base64
import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordmover.web.errors import error_response
from wordmover_tasks import limits

_SAFE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_TAKE_FILES = ("/v1/uploads", "/v1/previews", "/start")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _token_in(authorization: str) -> bytes:
    """A bearer token, or the password that a browser asks for."""
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.encode("latin-1") if scheme.lower() == "bearer" else b""


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    def _refusal(self, headers: Headers, limit: int) -> HTTPException | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            # Without a token, a foreign name may be a web page that has pointed its own domain at this machine.
            if not self._token and not is_loopback(urlsplit(f"//{host}").hostname or ""):
                return HTTPException(403, "the Host header must name this machine, as localhost does")
            if origin is not None and urlsplit(origin).netloc != host:
                return HTTPException(403, "requests from other sites are refused")
        except ValueError:
            return HTTPException(403, "the Host or Origin header is malformed")
        if self._token and not secrets.compare_digest(
            _token_in(headers.get("authorization", "")), self._token.encode()
        ):
            challenge = {"WWW-Authenticate": 'Basic realm="wordmover: the token is the password"'}
            return HTTPException(401, "send the token as `Authorization: Bearer TOKEN`", challenge)
        return _too_large(limit) if int(headers.get("content-length", 0)) > limit else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        limit = limits.UPLOAD_BYTES if scope["path"].startswith(_TAKE_FILES) else limits.MESSAGE_BYTES
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit)
            return message

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                # Pages change and hold users' texts, so after Back a browser must ask again.
                caching = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                MutableHeaders(scope=message).update(_SAFE_HEADERS | {"Cache-Control": caching})
            await send(message)

        if refusal := self._refusal(Headers(scope=scope), limit):
            await error_response(scope, refusal.status_code, refusal.detail, headers=refusal.headers)(
                scope, receive, send_safely
            )
        else:
            await self._app(scope, receive_within_limit, send_safely)


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"the body is larger than the limit of {limit:,} bytes")
