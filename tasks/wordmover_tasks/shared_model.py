"""One default model for each database. Its int8 arithmetic differs between processors; its users must not."""

import io
import zipfile
from pathlib import PurePosixPath

from wordmover_db import fleet
from wordmover_db.database import Database
from wordmover_engine.errors import ModelError
from wordmover_engine.models.store import DEFAULT_MODEL, ModelStore


def obtain(database: Database, store: ModelStore, name: str = DEFAULT_MODEL) -> str:
    """The fingerprint of a model that is ready in the cache. The default is fetched or built as needed."""
    if name != DEFAULT_MODEL:
        return store.fingerprint(name)
    with database.read() as connection:
        fingerprint = fleet.shared_fingerprint(connection, name)
    if fingerprint is None:
        _share(database, store)
        return obtain(database, store)
    if not store.has(fingerprint):
        _fetch(database, store, fingerprint)
    if store.names().get(name) != fingerprint:
        store.assign(name, fingerprint)
    return fingerprint


def _share(database: Database, store: ModelStore) -> None:
    fingerprint = store.names().get(DEFAULT_MODEL)
    if fingerprint is None:
        from wordmover_engine.models.default import build_default

        fingerprint = build_default(store)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for file in store.folder(fingerprint).iterdir():
            files.write(file, file.name)
    with database.write() as connection:
        fleet.share_model(connection, DEFAULT_MODEL, fingerprint, archive.getvalue())


def _fetch(database: Database, store: ModelStore, fingerprint: str) -> None:
    with store.drafting(DEFAULT_MODEL) as draft:
        if store.has(fingerprint):
            return
        with database.read() as connection:
            archive = fleet.shared_archive(connection, DEFAULT_MODEL)
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            for name in files.namelist():
                (draft / PurePosixPath(name).name).write_bytes(files.read(name))
        if store.publish(draft, DEFAULT_MODEL) != fingerprint:
            raise ModelError(f"the default model in the database {database.address} is damaged")
