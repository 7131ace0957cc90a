from datetime import UTC, date, datetime

import pytest

from wordmover_tasks.reading.times import seconds_since_epoch

EVENING = datetime(2024, 3, 1, 20, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-01 20:00",
        "2024-03-01T20:00:00Z",
        "2024-03-01 20:00:00 UTC",
        "2024-03-02 04:00:00 +0800",
        "2024-03-02 04:00 GMT+8",
        "2024/3/1 8:00 PM",
        "2024.3.1 20:00",
        "2024年3月1日 20:00",
        "2024年3月1日下午8点",
        "2024年03月01日20时00分",
        "Mar 1, 2024 8:00 PM",
        "1 March 2024, 8pm",
        "01-MAR-2024 20:00:00.00",
        "Fri, 01 Mar 2024 20:00:00 GMT",
        "Fri, 01 Mar 2024 15:00:00 EST",
        "Fri Mar 01 20:00:00 +0000 2024",
        "Sat Mar 02 2024 04:00:00 GMT+0800 (China Standard Time)",
        "202403012000",
        20240301200000,
        1709323200,
        1709323200.0,
        "1709323200000",
        1709323200000000000,
        datetime(2024, 3, 1, 20),
    ],
)
def test_one_moment_however_it_is_written(written):
    assert seconds_since_epoch(written) == EVENING


@pytest.mark.parametrize(
    "written", ["20240313", "2024-3-13", "13/03/2024", "3/13/2024", "13 March 2024", date(2024, 3, 13)]
)
def test_one_day_however_it_is_written(written):
    assert seconds_since_epoch(written) == datetime(2024, 3, 13, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "written",
    [
        "01/02/2024",
        "8:00 1.2.2024",
        "13/02/24",
        "March 1",
        "8:00",
        "45352",
        "2024030120",
        "2024-03-01 08:00 IST",
        "",
        None,
    ],
)
def test_an_ambiguous_or_partial_time_is_refused(written):
    with pytest.raises(ValueError):  # noqa: PT011
        seconds_since_epoch(written)
