import pytest
from matplotlib.figure import Figure

from tdgbench.analysis.score_table import Board, entries_of
from tdgbench.reports.figures.scores import seeds_figure
from tdgbench.reports.figures.style import looks_of
from tests.reports.synthetic import put


@pytest.mark.parametrize(
    ("errors", "shown"),
    [
        ({"constant": 50, "a": 1, "b": 2}, [1, 2]),
        ({"constant": 5, "a": 1, "b": 9}, [1, 5, 9]),
        ({"constant": 50, "a": 1}, [1, 50]),
    ],
)
def test_the_constant_is_left_out_only_as_the_worst_of_several(tmp_path, errors, shown):
    records = [put(tmp_path, method, error) for method, error in errors.items()]
    entries = entries_of(tmp_path, records)
    figure, canvas = seeds_figure(Board(entries), looks_of(entries)), Figure()
    figure.draw(canvas)
    assert sorted(canvas.axes[0].lines[-1].get_xdata()) == shown
    assert ("left out" in figure.caption) == (len(shown) < len(errors))
