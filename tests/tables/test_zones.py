"""A time keeps its local hour when the clocks change, or a message asks for the zone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import TdgError, fit, predict, update
from tdgbench.core.table_spec import ColumnSpec, TableSpec
from tdgbench.reading.files import read_table
from tdgbench.reading.times import infer_times, read_times
from tdgbench.reading.zone_database import zone_named
from tests.tables.samples import kept

SUMMER = ["2024-09-02 07:00+02:00", "2024-10-25 07:00+02:00"]


def table_of(columns, timezone):
    frame = pd.DataFrame(columns if isinstance(columns, dict) else {"when": columns})
    return replace(read_table(frame, []), spec=TableSpec(timezone=timezone))


def fitted(columns, timezone=""):
    table = table_of(columns, timezone)
    return infer_times(table, [ColumnSpec(name, "time") for name in table.cells], True)


def later(earlier, columns, timezone=""):
    return read_times(table_of(columns, timezone), fitted(earlier).columns)


def shown(times):
    return pd.to_datetime(times.values, unit="s").strftime("%m-%d %H:%M").tolist()


def test_a_model_of_one_summer_predicts_the_same_hour_in_winter():
    moments = pd.date_range("2024-10-01", "2024-10-30", freq="h", tz="Europe/Berlin")
    table = pd.DataFrame({"date": moments.astype(str), "y": 100.0 * (moments.hour == 7) + moments.hour / 8})
    model = fit(table[moments.day < 26], time="date", target="y", every="day", method="linear")
    winter = table[moments.day > 27]
    assert predict(model, winter).prediction.tolist() == pytest.approx(winter.y.tolist(), abs=15)


@given(
    st.sampled_from(["Europe/Berlin", "America/New_York", "Australia/Sydney", "Asia/Kolkata", "America/Sao_Paulo"]),
    st.integers(0, 365),
    st.sampled_from(["%Y-%m-%d %H:%M%z", "%d %b %Y %H:%M %Z"]),
)
def test_local_times_keep_their_hours_whichever_weeks_were_fitted(zone, first_day, layout):
    moments = pd.date_range("2023-01-01 09:00", periods=100, freq="7D", tz="UTC").tz_convert(zone)
    moments = moments[first_day // 7 :]
    cells = moments.strftime(layout).tolist()
    assert shown(later(cells[:4], cells[:48])) == moments[:48].strftime("%m-%d %H:%M").tolist()


@pytest.mark.parametrize(
    ("earlier", "cell", "expected"),
    [
        (SUMMER, "2024-10-26T05:00Z", "10-26 07:00"),  # no clock has changed yet
        (SUMMER, "2024-10-26 01:00-04:00", "10-26 07:00"),
        (SUMMER, "2024-12-01 07:00", "12-01 07:00"),
        (SUMMER, "1 Dec 2024 07:00 CET", "12-01 07:00"),
        (["2024-01-05 07:00+02:00", *SUMMER, "2024-11-05 07:00+02:00"], "2024-12-01T05:00Z", "12-01 07:00"),
        (["2024-01-05 07:00+05:30"], "2024-07-01T01:30Z", "07-01 07:00"),
        (["2024-01-05T07:00Z"], "2024-07-01 09:00+02:00", "07-01 07:00"),
        (["5 Jan 2024 07:00 GMT"], "1 Jul 2024 07:00 BST", "07-01 07:00"),
        (["5 Jan 2024 07:00 CET"], "5 Feb 2024 07:00 PST", "02-05 16:00"),
    ],
)
def test_a_time_from_another_clock_is_converted_where_its_hour_is_certain(earlier, cell, expected):
    assert shown(later(earlier, [cell])) == [expected]


@pytest.mark.parametrize(
    ("earlier", "cell", "timezone"),
    [
        (SUMMER, "2024-12-01T06:00Z", "Europe/Berlin"),
        (SUMMER, "2024-12-01T05:00Z", "UTC+02:00"),
        (SUMMER, pd.Timestamp("2024-12-01T06:00Z").timestamp(), "Europe/Berlin"),
        (["2024-07-01 07:00+01:00"], "2024-12-01 07:00+00:00", "Europe/London"),
        (["2024-01-05 07:00+00:00"], "2024-12-01 07:00+00:00", ""),
        (["2024-01-05 07:00+00:00"], "2024-07-01 07:00+01:00", "Europe/London"),
    ],
)
def test_the_zone_is_asked_for_where_the_hour_depends_on_it(earlier, cell, timezone):
    assert shown(later(earlier, [cell], timezone))[0].endswith("07:00")
    if timezone:
        with pytest.raises(TdgError, match=r"row 1: .* has no certain hour.* give --timezone"):
            later(earlier, [cell])


@pytest.mark.parametrize("names", [("CET", "CEST"), ("GMT", "BST"), ("EST", "EST"), ("IST", "IST"), ("XST", "XST")])
def test_the_names_of_one_place_leave_the_hours_as_written(names):
    cells = [f"5 Jan 2024 07:00 {names[0]}", f"5 Jul 2024 07:00 {names[1]}"]
    assert shown(fitted(cells)) == ["01-05 07:00", "07-05 07:00"]


def test_names_tell_the_order_of_an_hour_that_comes_twice():
    times = fitted(["27 Oct 2024 02:30 CEST", "27 Oct 2024 02:10 CET"])
    assert np.diff(times.values - times.offsets).tolist() == [40 * 60]


@pytest.mark.parametrize(
    "columns",
    [
        ["2024-01-05 07:00 PST", "2024-01-06 07:00 CET"],
        ["2024-01-05 07:00 PST", "2024-01-06 07:00+01:00"],
        {"day": ["2024-01-05", "2024-01-06"], "time": ["07:00 PST", "07:00 CET"]},
        {"day": ["2024-01-05", "2024-01-06"], "time": ["07:00-08:00", "07:00+01:00"]},
        {"day": ["2024-01-05T00:00-08:00", "2024-01-06T00:00+01:00"], "hour": [7, 7]},
        {"year": 2024, "month": 1, "day": [5, 6], "time": ["07:00 PST", "07:00 CET"]},
    ],
)
def test_times_from_several_places_ask_for_one_clock(columns):
    with pytest.raises(TdgError, match=r"row 1: .* several time zones; give --timezone"):
        fitted(columns)
    assert shown(fitted(columns, "Europe/Berlin")) == ["01-05 16:00", "01-06 07:00"]


def test_a_name_with_several_meanings_is_read_only_on_its_own_clock():
    cells = ["2024-01-05 07:00 IST", "2024-01-06 07:00 CET"]
    assert shown(fitted(cells, "Asia/Kolkata")) == ["01-05 07:00", "01-06 11:30"]
    with pytest.raises(TdgError, match=r"row 1: .* is unknown or has several meanings"):
        fitted(cells, "UTC")


def test_an_hour_beside_a_date_stays_as_written_on_the_day_that_the_clocks_change():
    days = pd.date_range("2024-10-26", periods=3, tz="Europe/Berlin").astype(str)
    assert shown(fitted({"day": days, "hour": 7})) == ["10-26 07:00", "10-27 07:00", "10-28 07:00"]


def test_an_hour_beside_a_date_is_put_on_the_models_clock():
    earlier = {"day": ["2024-09-02"], "time": ["07:00+02:00"]}
    new = {"day": ["2024-09-03", "2024-12-01"], "time": ["23:00Z", "07:00+01:00"]}
    assert shown(later(earlier, new)) == ["09-04 01:00", "12-01 07:00"]


def test_a_named_zone_is_the_clock_of_times_that_name_none():
    times = fitted(["2024-01-05 07:00"], "Europe/Berlin")
    assert shown(times) == ["01-05 07:00"]
    assert shown(read_times(table_of(["2024-07-01T05:00Z"], ""), times.columns)) == ["07-01 07:00"]


def test_a_zone_is_named_in_any_usual_way():
    names = [zone_named(name) for name in ("europe/berlin", "utc", "+0530", "UTC-03:00")]
    assert names == ["Europe/Berlin", "UTC", "UTC+05:30", "UTC-03:00"]
    for name in ("Berlin", "+25:00", "../zone", 2):
        with pytest.raises(TdgError, match="--timezone takes a name such as Europe/Berlin"):
            zone_named(name)


def test_an_update_across_a_change_of_clocks_finds_the_zone_that_a_fresh_fit_does():
    moments = pd.date_range("2024-10-20", "2024-10-30", freq="6h", tz="Europe/Berlin")
    table = pd.DataFrame({"date": moments.astype(str), "y": moments.hour + np.arange(len(moments)) / 7})
    options = {"time": "date", "target": "y", "every": "day", "method": "constant"}
    summer = fit(table[:24], **options)
    assert summer.spec.time[0].format.zone == "UTC+02:00 or Europe/Berlin"
    assert kept(update(summer, table[24:])) == kept(fit(table, **options))
    assert update(summer, table[24:]).spec.time[0].format.zone == "Europe/Berlin"
