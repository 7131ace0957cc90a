"""The broker's URL, read once. redis-py and Celery each read it in their own way, and Celery does not verify TLS."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from wordmover_engine.errors import InputError

# Strict, because the errors of URL parsers quote what they cannot read, which may be the password.
_SHAPE = re.compile(r"rediss?://([^/?#@\[\]]*@)?([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/\d*)?(\?[^@]*)?")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_CERTIFICATES = {"required": "required", "optional": "required", "none": "none"}
_TLS_OPTIONS: dict[str, Any] = {
    "ssl_cert_reqs": lambda value: _CERTIFICATES[value.lower().removeprefix("cert_")],
    "ssl_check_hostname": lambda value: _TRUTH[value.lower()],
    **dict.fromkeys(("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile"), str),
}
_SOCKET_OPTIONS: dict[str, Any] = {
    "socket_timeout": float,
    "socket_connect_timeout": float,
    "health_check_interval": int,
}
_OPTIONS: dict[str, Any] = {"db": int, "username": str, "password": str, **_SOCKET_OPTIONS, **_TLS_OPTIONS}


@dataclass(frozen=True)
class RedisAddress:
    """`url` has no options, and its scheme is always redis. `tls` and `socket` are arguments of redis-py."""

    url: str = field(repr=False)
    tls: dict[str, Any] | None
    socket: dict[str, Any]

    @classmethod
    def of(cls, url: str) -> RedisAddress:
        if not _SHAPE.fullmatch(url) or int((_SHAPE.findall(url)[0][2] or ":0")[1:]) > 65535:
            raise InputError(
                "the broker URL must look like redis://:PASSWORD@HOST:6379/0, with a percent-encoded password"
            )
        parts = urlsplit(url)
        given = {name: _value(name, value) for name, value in parse_qsl(parts.query, keep_blank_values=True)}
        tls = {name: value for name, value in given.items() if name in _TLS_OPTIONS}
        if tls and parts.scheme != "rediss":
            raise InputError(f"the broker URL has {next(iter(tls))}, and does not start with rediss://")
        verifies = tls.setdefault("ssl_cert_reqs", "required") == "required"
        tls["ssl_check_hostname"] = verifies and tls.get("ssl_check_hostname", True)
        user, password = (
            quote(given.get(name) or unquote(getattr(parts, name) or ""), safe="") for name in ("username", "password")
        )
        place = f"{parts.netloc.rpartition('@')[2]}/{given.get('db', parts.path[1:] or 0)}"
        return cls(
            f"redis://{user}:{password}@{place}" if user or password else f"redis://{place}",
            tls if parts.scheme == "rediss" else None,
            {name: value for name, value in given.items() if name in _SOCKET_OPTIONS},
        )


def _value(name: str, written: str) -> Any:
    if name not in _OPTIONS:
        raise InputError(f"the broker URL has the unknown option {name[:40]!r}; it takes {', '.join(_OPTIONS)}")
    try:
        return _OPTIONS[name](written)
    except KeyError, ValueError:
        raise InputError(f"the broker URL has a value for {name} that cannot be used") from None
