"""Uploaded files, saved where the readers can open them."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from starlette.datastructures import UploadFile

from wordmover.files.reading import DataFile


def saved(uploads: Sequence[UploadFile], folder: Path, role: str) -> list[DataFile]:
    """Under names of our own. The user's name for a file is only its label."""
    files = []
    for number, upload in enumerate(uploads):
        with (path := folder / f"{role} {number}").open("wb") as copy:
            shutil.copyfileobj(upload.file, copy)
        files.append(DataFile(path, name=(upload.filename or "upload")[-200:]))
    return files
