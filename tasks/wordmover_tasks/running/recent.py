"""What a process remembers between the shards of a job, such as its index."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any


class RecentCache:
    """Values for the few most recent owners. With `idle_seconds`, all are dropped when work stops."""

    def __init__(self, owners: int, idle_seconds: float | None = None) -> None:
        self._most, self._idle_seconds = owners, idle_seconds
        self._values: OrderedDict[Hashable, dict[str, Any]] = OrderedDict()
        self._timer: threading.Timer | None = None
        self._lock = threading.RLock()

    def get[Value](self, owner: Hashable, name: str, compute: Callable[[], Value]) -> Value:
        with self._lock:
            values = self._values.setdefault(owner, {})
            self._values.move_to_end(owner)
            while len(self._values) > self._most:
                self._values.popitem(last=False)
            if name not in values:
                values[name] = compute()
            self._forget_later()
            value: Value = values[name]
            return value

    def forget(self, owner: Hashable) -> None:
        with self._lock:
            self._values.pop(owner, None)

    def _forget_all(self) -> None:
        with self._lock:
            self._values.clear()

    def _forget_later(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._idle_seconds:
            self._timer = threading.Timer(self._idle_seconds, self._forget_all)
            self._timer.daemon = True
            self._timer.start()
