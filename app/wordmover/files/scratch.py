"""Files and folders that are gone afterwards, even if this process is killed."""

import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Its input ends when this process does, however that happens.
_JANITOR = ("/bin/sh", "-c", 'read -r _; rm -rf -- "$0"')


@contextmanager
def removed_afterwards(path: Path) -> Iterator[Path]:
    """For a path of our own that does not exist yet."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        [*_JANITOR, path], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as janitor:
        try:
            yield path
        finally:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
            janitor.kill()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with removed_afterwards(Path(tempfile.gettempdir()) / f"wordmover-{secrets.token_hex(8)}") as folder:
        folder.mkdir(mode=0o700)
        yield folder
