"""Files that have been uploaded to the start page, and wait there for their job."""

import secrets
import threading
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from wordmover.files.reading import DataFile
from wordmover.files.scratch import scratch_folder
from wordmover_engine.errors import NotFound

_KEPT_SECONDS, _MOST_DRAFTS = 3600, 16


@dataclass
class Draft:
    token: str
    folder: Path
    cleanup: ExitStack
    files: list[DataFile] = field(default_factory=list)
    second_files: list[DataFile] = field(default_factory=list)


class Drafts:
    """Each is deleted when its job starts, after an hour, or to make room for a newer one."""

    def __init__(self) -> None:
        self._drafts: dict[str, Draft] = {}

    def new(self) -> Draft:
        for token in list(self._drafts)[: 1 - _MOST_DRAFTS]:
            self.discard(token)
        cleanup, token = ExitStack(), secrets.token_hex(16)
        self._drafts[token] = draft = Draft(token, cleanup.enter_context(scratch_folder()), cleanup)
        timer = threading.Timer(_KEPT_SECONDS, self.discard, [token])
        timer.daemon = True
        timer.start()
        cleanup.callback(timer.cancel)
        return draft

    def get(self, token: str) -> Draft:
        if (draft := self._drafts.get(token)) is None:
            raise NotFound(
                "this upload is no longer here: its job has started, or it waited too long. Choose the file again"
            )
        return draft

    def discard(self, token: str) -> None:
        if draft := self._drafts.pop(token, None):
            draft.cleanup.close()

    def close(self) -> None:
        for token in list(self._drafts):
            self.discard(token)
