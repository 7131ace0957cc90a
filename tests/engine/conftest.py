import pytest

from wordmover_engine.comparison import compare
from wordmover_engine.dedup.rule import Rule


@pytest.fixture(scope="session")
def verdict(context):
    """What `compare` says of a pair. It must say the same of the mirrored one."""

    def of(a, b, **rule):
        found, mirrored = (compare(*pair, ["wmd"], None, Rule(**rule), context).verdict for pair in ((a, b), (b, a)))
        assert (found.kind, found.relation) == (mirrored.kind, mirrored.relation)
        assert found.fuller == {"a": "b", "b": "a", None: None}[mirrored.fuller]
        return found

    return of
