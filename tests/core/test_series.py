import numpy as np

from tdgbench import Column, Task

COLUMNS = (
    Column("shop", "category", "entity", ("north", "south")),
    Column("price"),
    Column("item", "category", "entity"),
)


def test_rows_are_of_one_series_if_all_their_entity_columns_agree():
    task = Task("regression", (3,), columns=COLUMNS)
    x = np.array([[1, 0.5, 7], [0, 0.6, 7], [1, 0.7, 7], [1, 0.8, 3], [np.nan, 0.9, 3], [np.nan, 1, 3]])
    assert task.entity_columns == [0, 2]
    assert task.series_of(x).tolist() == [2, 0, 2, 1, 3, 3]
    assert [task.series_name(x[0]), task.series_name(x[4])] == ["south, 7", "(missing), 3"]


def test_without_an_entity_all_rows_are_of_one_series():
    task = Task("regression", (1,))
    assert task.series_of(np.arange(3.0)[:, None]).tolist() == [0, 0, 0]
    assert task.series_name(np.zeros(1)) == ""
