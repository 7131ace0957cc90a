import pytest

from wordmover_engine.comparison import compare
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.table import WMD


@pytest.fixture(scope="session")
def verdict(context):
    """What `compare` says of a pair. It must say the same of the mirrored one."""

    def of(a, b, **rule):
        found, mirrored = (compare(*pair, [WMD], None, Rule(**rule), context).verdict for pair in ((a, b), (b, a)))
        assert (found.kind, found.relation) == (mirrored.kind, mirrored.relation)
        assert found.fuller == {"a": "b", "b": "a", None: None}[mirrored.fuller]
        return found

    return of
