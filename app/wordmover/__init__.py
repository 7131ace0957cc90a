"""Text similarity and de-duplication for Chinese and English. Start with `wordmover.Client`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wordmover_engine.errors import InputError, JobError, ModelError, NotFound, WordmoverError

if TYPE_CHECKING:
    from wordmover.client import Client
    from wordmover.files.reading import DataFile
    from wordmover.job import Job
    from wordmover.job_status import JobStatus

__all__ = [
    "Client",
    "DataFile",
    "InputError",
    "Job",
    "JobError",
    "JobStatus",
    "ModelError",
    "NotFound",
    "WordmoverError",
]

# Imported on first use, so that `wordmover --help` and `compare` do not wait for SQLAlchemy.
_HOMES = {"Client": "client", "DataFile": "files.reading", "Job": "job", "JobStatus": "job_status"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wordmover' has no attribute {name!r}")
    return getattr(import_module(f"wordmover.{_HOMES[name]}"), name)
