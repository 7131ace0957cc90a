from decimal import Decimal

import numpy
import pandas
import polars
import pyarrow as arrow
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

TEXTS = ["早安", "parcel is late", "早安", None]
KEPT = [True, True, False, True]


def frame(index):
    return pandas.DataFrame(
        {
            "id": numpy.array([2**53 + 1, 8, 9, 10]),
            "Title": TEXTS,
            "n": pandas.array([1, None, 3, 4], "Int8"),
            "kind": pandas.Categorical(list("abab"), list("bac")),
            "at": pandas.date_range("2024-03-01", periods=4, freq="ns", tz="Asia/Shanghai"),
            "mixed": [1, "a", [2], Decimal("1.5")],
            "note": pandas.array(["a", None, "c", "d"], object),
        }
    ).set_axis(index)


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    "index",
    [
        pandas.RangeIndex(4),
        pandas.Index([30, 10, 20, 5]),
        pandas.Index(list("wxyz"), name="key"),
        pandas.MultiIndex.from_product([["a", "b"], [1, 2]]),
    ],
    ids=type,
)
def test_a_pandas_frame_keeps_its_index_types_and_ids(client, index, stored):
    given = frame(index)
    job = client.dedup(given)
    job = client.job(job.id) if stored else job
    result = job.to_pandas()
    assert_frame_equal(given[result.keep], given[KEPT])
    assert_frame_equal(job.to_pandas(only="kept"), given[KEPT])
    assert_frame_equal(result[["id", "n", "kind", "at", "mixed"]], given[["id", "n", "kind", "at", "mixed"]])
    assert result.duplicate_of.dropna().tolist() == [2**53 + 1]
    assert given.merge(result, on="id").keep.tolist() == KEPT


def test_an_index_may_be_the_id_and_may_repeat(client):
    given = frame(range(4)).set_index("id")
    assert client.dedup(given).to_pandas().merge(given, on="id").duplicate_of.dropna().tolist() == [2**53 + 1]
    repeating = frame([0, 0, 1, 1])
    assert_frame_equal(repeating[client.dedup(repeating).to_pandas().keep], repeating[KEPT])


def test_a_score_job_lines_up_with_its_frame(client):
    given = pandas.DataFrame({"text_a": ["a", "b"], "text_b": ["a", "c"], 7: [1, 2]}, index=[9, 4])
    result = client.score(given).to_pandas(with_input=True)
    assert (result.wmd[9], result["7"].tolist()) == (0, [1, 2])


def test_a_polars_frame_keeps_its_types_and_ids(client):
    kinds = {"id": polars.UInt16, "kind": polars.Enum(["b", "a"]), "at": polars.Datetime("ns", "UTC")}
    columns = {
        "id": [7, 8, 9, 10],
        "text": TEXTS,
        "kind": list("abab"),
        "at": [1, 2, 3, 4],
        "tags": [[1], [], None, [2]],
    }
    given = polars.DataFrame(columns).cast(kinds)
    job = client.job(client.dedup(given).id)
    result = job.to_polars()
    assert job.to_polars(only="kept").equals(given.filter(result["keep"]))
    assert job.to_polars(only="kept").schema == given.schema
    assert result.join(given, left_on="duplicate_of", right_on="id")["id"].to_list() == [9]


def test_the_cleaned_table_is_of_the_kind_that_was_given(client):
    from datasets import ClassLabel, Dataset

    columns = {"text": TEXTS, "label": [0, 1, 0, 1]}
    given = frame(range(4)).assign(vector=list(numpy.eye(4)), pair=[(1, 2)] * 4)
    job, expected = client.dedup(given), given[KEPT]
    del given["n"]
    assert_frame_equal(job.cleaned(), expected)
    assert_series_equal(client.dedup(given.Title).cleaned(), given.Title[KEPT])
    for table in (polars.DataFrame(columns), polars.Series(TEXTS), arrow.table(columns)):
        assert client.dedup(table).cleaned().equals(table.filter(KEPT))
    assert client.dedup(polars.LazyFrame(columns)).cleaned().collect()["label"].to_list() == [0, 1, 1]

    dataset = Dataset.from_dict(columns).cast_column("label", ClassLabel(names=["no", "yes"])).select([2, 1, 0])
    job = client.dedup(dataset)
    assert job.cleaned().to_dict() == {"text": TEXTS[:2], "label": [0, 1]}
    assert job.cleaned().features == Dataset(job.to_arrow(only="kept")).features == dataset.features


@pytest.mark.parametrize(
    "kind", [arrow.string_view(), arrow.large_binary(), arrow.dictionary(arrow.int8(), arrow.string())]
)
def test_arrow_strings_of_any_layout_are_texts(client, kind):
    table = arrow.table({"text": arrow.array(TEXTS).cast(kind)})
    job = client.dedup(table)
    assert [row["keep"] for row in job.results()] == KEPT
    assert job.cleaned().schema == table.schema
