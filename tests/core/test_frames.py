"""A data set in a notebook: its frame, its short text, and periods given as dates."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdgbench import Column, Dataset, NamedDomains, Periods, Recipe, Task, TdgError, domains_by_period, load_dataset
from tdgbench.features.plan import fitters_for
from tdgbench.forecasting.splits import split_at

DATES = pd.Series(pd.to_datetime(["2024-02-03 09:30"] * 3 + ["2024-01-31 23:00"] * 3))
JANUARY, FEBRUARY = 1_704_067_200.0, 1_706_745_600.0
MONTHS = DATES.dt.to_period("M")
X, Y = np.arange(6.0)[:, None], np.arange(6.0)


def shops():
    x = np.array([[0, 1.5], [1, 2.5], [np.nan, 3.5], [1, 4.5], [0, np.nan], [0, 6.5]])
    domains = domains_by_period(x, np.array([0, 1, 1, 0, 0, 1]), MONTHS, DATES, {"note": list("abcdef")})
    columns = (
        Column("sold", "category", "target"),
        Column("shop", "category", levels=("north", "south")),
        Column("note", "text"),
        Column("price"),
        Column("day", "date", "time"),
    )
    return Dataset("shops", domains, Task("classification", (2,), ("no", "yes")), columns=columns)


def test_a_frame_has_the_names_the_levels_the_classes_and_the_dates():
    frame = shops().to_frame()
    assert frame.columns.tolist() == ["domain", "day", "shop", "price", "note", "sold"]
    assert frame.iloc[0].tolist() == [0, pd.Timestamp("2024-01-31 23:00"), "south", 4.5, "d", "no"]
    assert frame.iloc[4].tolist() == [1, pd.Timestamp("2024-02-03 09:30"), "south", 2.5, "b", "yes"]
    assert frame.isna().sum().to_dict() == {"domain": 0, "day": 0, "shop": 1, "price": 1, "note": 0, "sold": 0}


def test_names_that_a_frame_adds_give_way_to_the_data_sets_own():
    domains = domains_by_period(np.tile(X, 3), Y, [0, 0, 0, 1, 1, 1])
    columns = tuple(map(Column, ["domain", "time", "y"]))
    frame = Dataset("clash", domains, Task("regression", (3,)), columns=columns).to_frame()
    assert frame.columns.tolist() == ["domain_", "time_", "domain", "time", "y", "y_"]


def test_times_on_a_calendar_are_shown_as_dates():
    domains = domains_by_period(X, Y, [JANUARY] * 3 + [FEBRUARY] * 3)
    frame = Dataset("months", domains, Task("regression", (1,)), periods=Periods("month")).to_frame()
    assert frame["date"].dt.month.tolist() == [1, 1, 1, 2, 2, 2]


def test_a_data_set_its_domains_and_its_task_each_print_as_one_short_line():
    data = shops()
    assert repr(data) == "<Dataset 'shops': 6 rows in 2 domains; classification of sold from shop, note, price>"
    moons = load_dataset("moons")
    assert repr(moons.domains[3]) == "<Domain at time 3.0: x of shape (200, 2), y of shape (200,)>"
    assert len(repr(Task("classification", (3, 224, 224), tuple(range(1000))))) < 110


@pytest.mark.parametrize("encoding", ["numbers", "native"])
def test_no_method_is_given_the_dates(encoding):
    data = Dataset("dated", domains_by_period(X, Y, MONTHS), Task("regression", (1,)))
    [problem] = split_at(0, [1], data.domains, data.raw_task, fitters_for(data, encoding)).problems
    assert data.domains[0].dates is not None
    assert [domain.dates for domain in (*problem.sources, *problem.tested.values())] == [None, None]


@pytest.mark.parametrize(
    "period",
    [
        MONTHS,
        MONTHS.dt.start_time,
        MONTHS.dt.start_time.dt.tz_localize("Asia/Tokyo"),
        MONTHS.dt.start_time.dt.date.tolist(),
        MONTHS.astype(str),
        DATES.to_numpy().astype("datetime64[M]"),
    ],
    ids=["periods", "timestamps", "zoned", "dates", "text", "numpy"],
)
def test_periods_may_be_dates_of_any_usual_type(period):
    january, february = domains_by_period(X, Y, period, DATES)
    assert (january.time, january.y.tolist(), february.time) == (JANUARY, [3, 4, 5], FEBRUARY)
    assert february.times.tolist() == [FEBRUARY + 2 * 86_400 + 9.5 * 3600] * 3


@given(st.lists(st.dates(datetime.date(1900, 1, 1), datetime.date(2100, 1, 1)), min_size=1, max_size=20))
def test_every_row_lands_in_the_domain_of_its_own_date(days):
    days = days * 3
    domains = domains_by_period(np.zeros((len(days), 1)), np.arange(len(days)), days)
    starts = [datetime.date(1970, 1, 1) + datetime.timedelta(seconds=domain.time) for domain in domains]
    assert starts == sorted(set(days))
    assert [[days[row] for row in domain.y] for domain in domains] == [[day] * days.count(day) for day in starts]


def test_a_frames_columns_are_taken_by_position_whatever_their_index():
    frame = pd.DataFrame({"x": Y, "y": Y, "year": [2021] * 3 + [2020] * 3}, index=[5, 4, 3, 2, 1, 0])
    first, _ = domains_by_period(frame[["x"]], frame["y"], frame["year"])
    assert (first.time, first.x.ravel().tolist(), first.y.tolist()) == (2020, [3, 4, 5], [3, 4, 5])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"period": DATES.where(Y != 4)}, "period has no value in row 4"),
        ({"period": [1, 1, None, 2, 2, 2]}, "period has no value in row 2"),
        ({"period": ["spring"] * 6}, "numbers, or dates in one time zone, and it starts with 'spring'"),
        ({"period": ["03/02/2024"] * 6}, "pd.to_datetime first"),
        ({"period": DATES - DATES.min()}, "must hold numbers, or dates"),
        ({"period": DATES.dt.year, "times": DATES}, "no unit in common"),
        ({"period": MONTHS, "dates": Y}, "dates must hold dates"),
        ({"period": MONTHS, "dates": DATES[:5]}, "the same number of rows"),
    ],
)
def test_periods_that_cannot_be_read_are_refused_with_the_cause(arguments, cause):
    with pytest.raises(TdgError, match=cause):
        domains_by_period(X, Y, **arguments)


def test_a_recipe_must_declare_the_entity_that_its_build_names():
    built = NamedDomains(domains_by_period(X, Y, MONTHS), (Column("shop", role="entity", levels=tuple("abcdef")),))
    with pytest.raises(TdgError, match="declare these in the recipe's columns too"):
        Recipe("shops", Task("regression", (1,)), 2, lambda: built).load()
    declared = Recipe("shops", Task("regression", (1,)), 2, lambda: built, columns=(Column("shop", role="entity"),))
    assert declared.load().to_frame()["shop"].tolist() == list("defabc")
