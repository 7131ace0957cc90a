"""A producer's handle on its embedded runner. Loads nothing heavy itself."""

import os
import secrets
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress

from wordmover_tasks.settings import Settings

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# The collector rests during the imports, which it would slow by a fifth.
_START = (
    "import gc, sys; gc.set_threshold(10**6); import wordmover_workers.embedded as e; sys.exit(e.main(*sys.argv[1:]))"
)


class LocalRunner:
    """The runner is a process of its own, so a script needs no `__main__` guard and may exit before its jobs."""

    def __init__(self, settings: Settings, fingerprint: str, detached: bool) -> None:
        self.name = f"local-{secrets.token_hex(6)}"
        self._processes = settings.concurrency
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, self.name, fingerprint],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            env=os.environ | settings.as_environment() | _ONE_THREAD,
            bufsize=0,
            start_new_session=detached,
        )
        assert self._process.stdin
        self._pipe = self._process.stdin
        os.set_blocking(self._pipe.fileno(), False)
        threading.Thread(target=self._process.wait, daemon=True).start()

    def wake(self) -> None:
        with suppress(BrokenPipeError):
            self._pipe.write(b"." * self._processes)

    @property
    def running(self) -> bool:
        return self._process.returncode is None

    def failure(self) -> str | None:
        """The last words of a runner that gave up. One that was stopped or killed has none."""
        if (self._process.returncode or 0) <= 0:
            return None
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace").strip().rpartition("\n")[2] or "no cause given"

    def stop(self) -> None:
        """Hand back the shards in hand, and leave the jobs for a later wait."""
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)

    def close(self) -> None:
        """Let it finish its jobs and leave."""
        self._pipe.close()
        self._errors.close()
