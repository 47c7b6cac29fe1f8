import pytest
from matplotlib.figure import Figure


@pytest.fixture
def canvases(monkeypatch):
    """A report's matplotlib figures by name. They are filled but not rendered, which is most of a report's cost."""
    filled = {}

    def fill(figure):
        filled[figure.name] = Figure(figure.size, layout="constrained")
        figure.draw(filled[figure.name])
        return {"png": b""}

    monkeypatch.setattr("tdgbench.reports.drawing.draw", fill)
    return filled
