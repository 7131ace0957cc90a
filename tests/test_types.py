"""What an editor and a type checker know of the public API."""

import re
import subprocess
import sys
from typing import get_args, get_type_hints, is_typeddict

import pytest

import wordmover
from tests.test_docs import PAGES, blocks
from wordmover import public
from wordmover_db.results import Filters
from wordmover_engine.metrics.table import METRICS, DedupMetric
from wordmover_tasks.kinds import all_kinds
from wordmover_tasks.options import CalibrateOptions, CompareOptions

MISTAKES = [
    'client.dedup(["a"], treshold=0.3)',
    'client.dedup(["a"], match="storey")',
    'client.dedup(["a"]).export("a.csv", onyl="kept")',
    'next(client.dedup(["a"]).results()).duplicate_off',
    'client.score([("a", "b")]).clusters()',
    'client.dedup(["a"]).status().summary["keept"]',
    'client.dedup(["a"]).status().status == "done"',
    "wordmover.Clinet",
]


def test_the_manuals_examples_pass_mypy_and_mistakes_do_not(tmp_path):
    for page in PAGES:
        (tmp_path / f"{page.stem}_page.py").write_text("\n".join(blocks(page.read_text(), "python")))
    opening = ["import wordmover", "client = wordmover.Client()"]
    (tmp_path / "mistakes.py").write_text("\n".join(opening + MISTAKES))
    flags = ["--strict", "--ignore-missing-imports", "--disable-error-code=import-untyped"]
    done = subprocess.run([sys.executable, "-m", "mypy", *flags, "."], cwd=tmp_path, capture_output=True, text=True)
    expected = {f"mistakes.py:{len(opening) + number}" for number in range(1, len(MISTAKES) + 1)}
    assert set(re.findall(r"^(\S+:\d+): error", done.stdout, re.MULTILINE)) == expected, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("method", "options"),
    [
        *((kind.name, kind.options) for kind in all_kinds()),
        ("compare", CompareOptions),
        ("calibrate", CalibrateOptions),
    ],
)
def test_a_methods_keywords_are_its_options(method, options):
    [keywords] = get_args(get_type_hints(getattr(wordmover.Client, method))["options"])
    assert set(get_type_hints(keywords)) - {"idempotency_key"} == set(options.model_fields)


def test_the_typed_filters_and_dedup_metrics_are_those_that_exist():
    assert set(get_type_hints(wordmover.FilterKeywords)) == set(Filters.__dataclass_fields__)
    assert set(get_args(DedupMetric)) == {name for name, metric in METRICS.items() if metric.dedup}


def ours_in(annotation):
    if isinstance(annotation, type) and annotation.__module__.startswith("wordmover"):
        yield annotation
    for inner in get_args(annotation):
        yield from ours_in(inner)


def test_every_type_that_a_documented_call_returns_is_exported():
    exported = {getattr(wordmover, name) for name in public.__all__}
    manual = "".join(page.read_text() for page in PAGES)
    for owner in (each for each in exported if isinstance(each, type) and not issubclass(each, Exception)):
        hints = list(get_type_hints(owner).values())
        for name, method in () if is_typeddict(owner) else vars(owner).items():
            if callable(method) and f"`{name}(" in manual:
                hints.append(get_type_hints(method).get("return"))
        assert {found for hint in hints for found in ours_in(hint)} <= exported, owner


def test_a_row_answers_to_its_fields_by_key_and_by_name(site):
    job = site.client.dedup([("a", "早安"), ("b", "早安")], fast=True)
    _, copy = site.client.job(job.id).results()
    assert (copy.duplicate_of, copy["duplicate_of"], type(copy)) == ("a", "a", wordmover.DedupRow)
    assert not hasattr(copy, "wmd")
    assert job.status().summary.keys() <= wordmover.Summary.__annotations__.keys()
    with pytest.raises(wordmover.InputError, match="is a score job, not a dedup job"):
        site.client.dedup_job(site.client.score([("a", "b")]).id)
