"""Pictures of classes in a plane: each method's decision boundary over time, and CTOT's trajectories."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tdgbench.analysis.score_table import Board, Contest
from tdgbench.core.stages import Arrays
from tdgbench.reports.blocks import Figure
from tdgbench.reports.digits import number
from tdgbench.reports.figures.style import COLOURS, INK, MARKERS, short
from tdgbench.store.folders import read_arrays
from tdgbench.store.records import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

CLASS_COLOURS = (COLOURS[0], COLOURS[3], COLOURS[2], COLOURS[4], COLOURS[1], COLOURS[5], COLOURS[6])
MOST_POINTS = 400  # of one class in one panel
MOST_TRAJECTORIES = 12  # of one class
PANEL_WIDTH = 2.7


@dataclass(frozen=True, eq=False)
class Picture:
    label: str
    record: Record
    arrays: Arrays

    @property
    def extent(self) -> tuple[float, float, float, float]:
        (left, right), (bottom, top) = self.arrays["grid_axes"][:, [0, -1]]
        return left, right, bottom, top

    @property
    def aspect(self) -> float:
        left, right, bottom, top = self.extent
        return float(np.clip((top - bottom) / (right - left), 0.6, 1.0))

    @property
    def classes(self) -> np.ndarray:
        """The sources' labels, in the order of the probabilities."""
        return np.unique(np.concatenate([self.arrays[f"y{index}"] for index in range(self.record.target)]))

    def points(self, domain: int) -> list[np.ndarray]:
        """A domain's real rows, by class."""
        x, y = self.arrays[f"x{domain}"], self.arrays[f"y{domain}"]
        return [_thinned(x[y == label], MOST_POINTS) for label in self.classes]


def picture_figures(boards: Sequence[Board]) -> list[Figure]:
    """The first data set with pictures gets the plain file names; later ones add their own name."""
    figures: dict[str, Figure] = {}
    for column in (column for board in boards for column in board.scored_columns):
        pictures = _pictures(column)
        mined = [picture for picture in pictures if "trajectories" in picture.arrays]
        for name, make, shown in (("boundary", _boundary, pictures), ("trajectories", _trajectories, mined)):
            name = f"{name}-{column.name}" if name in figures else name
            if shown and name not in figures:
                figures[name] = make(name, column, shown)
    return list(figures.values())


def _pictures(column: Contest) -> list[Picture]:
    """Each method's first seed, whatever its score, on the latest target."""
    runs = [(entry, entry.seeds[0][-1]) for entry in column.scored]
    latest = max(record.target for _, record in runs)
    found = [Picture(e.label, record, read_arrays(e.folder, record)) for e, record in runs if record.target == latest]
    return [picture for picture in found if "grid_probabilities" in picture.arrays]


def _boundary(name: str, column: Contest, pictures: Sequence[Picture]) -> Figure:
    domains = pictures[0].arrays["grid_domains"]

    def draw(canvas: "Canvas") -> None:
        canvas.set_layout_engine("constrained", hspace=0.01, wspace=0.01)
        panels = canvas.subplots(len(pictures), len(domains), squeeze=False)
        for row, picture in zip(panels, pictures, strict=True):
            for index, axes in enumerate(row):
                _boundary_panel(axes, picture, index)
            row[0].set_ylabel(short(picture.label), fontsize=11, fontweight="bold")
            score = f"error {number(picture.record.value or 0.0, 1)} %"
            plate = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}
            row[-1].text(0.97, 0.965, score, transform=row[-1].transAxes, ha="right", va="top", bbox=plate)
        for axes, domain in zip(panels[0], domains, strict=True):
            role = "unseen target" if domain == pictures[0].record.target else "source"
            axes.set_title(f"Domain {domain + 1} ({role})", fontsize=11)
        keys = {f"class {label}": _real(k) for k, label in enumerate(pictures[0].classes)}
        if any("virtual" in picture.arrays for picture in pictures):
            keys["virtual points"] = _virtual(0) | {"color": "0.35"}
        _legend(canvas, keys | {"decision boundary": {"color": INK, "linewidth": 1.2}})

    caption = (
        f"Decision boundaries on {column.label}, from each method’s first seed, over each domain’s real rows. Virtual "
        "points, where a method has them, are mapped from its features back to the input plane by least squares."
    )
    size = 0.4 + PANEL_WIDTH * len(domains), 0.7 + PANEL_WIDTH * pictures[0].aspect * len(pictures)
    return Figure(name, caption, draw, size)


def _boundary_panel(axes: "Axes", picture: Picture, index: int) -> None:
    from matplotlib.colors import to_rgba_array

    arrays = picture.arrays
    domain = arrays["grid_domains"][index]
    probabilities = arrays["grid_probabilities"][index].astype(float)  # (y, x, classes)
    count = probabilities.shape[-1]
    tints = 1 - 0.16 * (1 - to_rgba_array([_colour(k) for k in range(count)])[:, :3])  # (classes, rgb)
    shading = (probabilities @ tints).clip(0, 1)
    axes.imshow(shading, extent=picture.extent, origin="lower", aspect="auto", interpolation="none")
    for k in range(count - 1):  # the last class's border is made of the others'
        lead = probabilities[..., k] - np.delete(probabilities, k, axis=-1).max(axis=-1)
        if lead.min() < 0 < lead.max():
            axes.contour(*arrays["grid_axes"], lead, levels=[0], colors=INK, linewidths=1.2, zorder=4)
    for k, points in enumerate(picture.points(domain)):
        axes.plot(*points.T, **_real(k))
    if "virtual" in arrays:
        for k, points in enumerate(arrays["virtual"][domain]):
            axes.plot(*_thinned(points, MOST_POINTS).T, **_virtual(k))
    _frame(axes, picture)


def _trajectories(name: str, column: Contest, pictures: Sequence[Picture]) -> Figure:
    def draw(canvas: "Canvas") -> None:
        for axes, picture in zip(canvas.subplots(1, len(pictures), squeeze=False)[0], pictures, strict=True):
            for k, points in enumerate(picture.points(picture.record.target)):
                axes.plot(*points.T, **_real(k) | {"alpha": 0.25})
            for k, paths in enumerate(picture.arrays["trajectories"]):
                for row in _thinned(np.flatnonzero(np.isfinite(paths).any(axis=(1, 2))), MOST_TRAJECTORIES):
                    path = paths[row][np.isfinite(paths[row]).all(axis=1)]  # links across absent domains
                    axes.plot(*path.T, ".-", color=_colour(k), linewidth=0.8, markersize=3, alpha=0.7)
                    if "extrapolation" in picture.arrays:
                        onward = picture.arrays["extrapolation"][k, row]
                        axes.plot(*onward.T, color=INK, linestyle=(0, (2, 1)), linewidth=1.1, zorder=3)
                        axes.plot(*onward[-1], **_real(k) | {"markersize": 6, "markeredgecolor": INK, "zorder": 4})
            axes.set_title(short(picture.label), fontsize=11, fontweight="bold")
            _frame(axes, picture)
        keys: dict[str, dict[str, Any]] = {
            "mined trajectory": {"color": "0.4", "marker": ".", "linewidth": 0.8},
            "extrapolation": {"color": INK, "linestyle": (0, (2, 1))},
            "at the target’s time": _real(0) | {"color": "0.5", "markersize": 6, "markeredgecolor": INK},
            "target’s real rows": _real(0) | {"color": "0.75"},
        }
        _legend(canvas, keys)

    caption = (
        f"Some of the trajectories mined on {column.label}, coloured by class, and the model’s continuation of each to "
        "the target’s time. A continuation starts at the model’s own reconstruction of the last source’s row. Both are "
        "mapped from features back to the input plane by least squares."
    )
    width = 6.5 if len(pictures) == 1 else 4.6
    return Figure(name, caption, draw, (width * len(pictures), 0.6 + width * pictures[0].aspect))


def _colour(k: int) -> str:
    return CLASS_COLOURS[k % len(CLASS_COLOURS)]


def _real(k: int) -> dict[str, Any]:
    shape = {"marker": MARKERS[k % len(MARKERS)], "markersize": 4.2, "markeredgecolor": "white", "markeredgewidth": 0.4}
    return shape | {"color": _colour(k), "linestyle": "none"}


def _virtual(k: int) -> dict[str, Any]:
    from matplotlib.colors import to_rgb

    darker = tuple(0.55 * part for part in to_rgb(_colour(k)))
    return {"color": darker, "linestyle": "none", "marker": "x", "markersize": 2.8, "markeredgewidth": 0.6, "zorder": 3}


def _frame(axes: "Axes", picture: Picture) -> None:
    """The grid spans the sources, and the target may reach beyond it."""
    points = np.concatenate([picture.arrays["grid_axes"].T, picture.arrays[f"x{picture.record.target}"]])
    xlim, ylim = zip(points.min(axis=0), points.max(axis=0), strict=True)
    axes.set(xlim=xlim, ylim=ylim, xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="0.8")


def _legend(canvas: "Canvas", keys: dict[str, dict[str, Any]]) -> None:
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], **style) for style in keys.values()]
    canvas.legend(handles, list(keys), loc="outside lower center", ncols=min(len(keys), 6), markerscale=1.5)


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]
