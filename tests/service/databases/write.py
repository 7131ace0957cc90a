"""Write a small database of the current schema: python -m tests.service.databases.write"""

import json
import sqlite3
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.rig.site import Site
from wordmover_db.migrate import REVISIONS

HERE = Path(__file__).parent
CORPUS = [{"id": "a", "text": "reset my password", "n": 1}, {"id": "b", "text": "早安"}, {"id": "c", "text": "早安"}]
PAIRS = [("reset my password. Thanks.", "reset password"), ("", "早安")]

with TemporaryDirectory() as folder, Site(folder) as site:
    site.run("models", "import", HERE / "vectors.txt", "--name", "tiny")
    client, options = site.client, {"model": "tiny", "weights": "count"}
    jobs = [
        client.dedup(CORPUS, collection="faq", **options),
        client.score(PAIRS, metrics=["wmd", "tfidf_cosine"], **options),
        client.search(["password"], CORPUS, **options),
        client.matrix(CORPUS, **options),
        client.align(PAIRS, **options),
    ]
    results = {job.id: list(job.results()) for job in jobs}
    (HERE / f"{REVISIONS[-1]}.json").write_text(json.dumps(results, ensure_ascii=False, indent=1) + "\n")
    (HERE / f"{REVISIONS[-1]}.sql").write_text("\n".join(sqlite3.connect(client.database.file).iterdump()) + "\n")
