"""The plots that every notebook uses: estimates with their intervals, as lines, dots or a table."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from washa.metrics import Estimate
from washa.report.colours import look

Results = Mapping[tuple[Any, Any], Estimate]  #: by series and by position


class Plot(NamedTuple):
    """A figure and the numbers behind it."""

    figure: Figure
    numbers: pd.DataFrame


def canvas(
    title: str, rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (8, 4), **layout: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure whose title is its question, and its axes as a flat list."""
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(title, fontweight="bold", parse_math=False)
    axes = list(figure.subplots(rows, columns, squeeze=False, **layout).flat)
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
    return figure, axes


def tidy(results: Results, series: str = "series", x: str = "x") -> pd.DataFrame:
    """Return a row for each estimate, with its interval."""
    rows = [(*key, estimate.value, *estimate.interval) for key, estimate in results.items()]
    return pd.DataFrame(rows, columns=[series, x, "value", "low", "high"])


def wide(results: Results, unit: str = "") -> pd.DataFrame:
    """Return the values as a table, a row for each series."""
    table: dict[Any, dict[str, float]] = {}
    for (series, x), estimate in results.items():
        table.setdefault(series, {})[f"{x:g} {unit}".strip() if isinstance(x, int | float) else x] = estimate.value
    return pd.DataFrame(table).T


def quoted(table: Mapping[str, Mapping[Any, float]], systems: Sequence[str]) -> dict[tuple[str, Any], Estimate]:
    """Return a paper's figures as estimates. They have no interval."""
    return {(name, x): Estimate(np.full(2, value)) for name in systems for x, value in table[name].items()}


def draw_lines(axis: Axes, results: Results, *, bands: bool = True) -> None:
    """Draw a line for each series, with its interval as a band."""
    for place, (name, rows) in enumerate(tidy(results).groupby("series", sort=False)):
        colour, marker = look(name, place)
        axis.plot(rows.x, rows.value, color=colour, marker=marker, markersize=4.5, label=name)
        if bands:
            axis.fill_between(rows.x, rows.low, rows.high, color=colour, alpha=0.12, linewidth=0)
    axis.grid(alpha=0.25)


def log_axis(axis: Axes, ticks: Sequence[float]) -> None:
    """Make the x axis logarithmic, with plain numbers at ``ticks``."""
    axis.set_xscale("log")
    axis.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axis.xaxis.set_minor_formatter(NullFormatter())


def lines(
    panels: Mapping[str, Results], *, title: str, x: str, y: str, log_x: bool = False, floor: float | None = None
) -> Plot:
    """Plot panels side by side on one y axis. With a ``floor`` the y axis is logarithmic above it."""
    figure, axes = canvas(title, 1, len(panels), size=(min(11.0, 4.5 + 2.5 * len(panels)), 4), sharey=True)
    for axis, (name, results) in zip(axes, panels.items(), strict=True):
        draw_lines(axis, results)
        axis.set(xlabel=x)
        axis.set_title(name, fontsize=10)
        positions = sorted({position for _, position in results})
        log_axis(axis, positions) if log_x else axis.set_xticks(positions[:: 1 + len(positions) // 9])
    if floor:
        highest = max(axis.dataLim.y1 for axis in axes)
        axes[0].set_yscale("symlog", linthresh=floor, linscale=0.5)
        ticks = [tick for tick in (0, 0.3, 1, 3, 10, 30, 100) if (tick == 0 or tick >= floor) and tick <= highest * 1.5]
        axes[0].set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        axes[0].set_ylim(0, max(highest * 1.3, floor))
    axes[0].set_ylabel(y)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return Plot(figure, pd.concat([tidy(results, x=x).assign(panel=name) for name, results in panels.items()]))


def dots(results: Results, *, title: str, x: str, marks: Mapping[str, float] | None = None) -> Plot:
    """Plot a row for each series, with a dot and an interval for each position, and a line for each of ``marks``."""
    numbers = tidy(results, "row", "set")
    rows, sets = list(numbers.row.unique()), list(numbers.set.unique())
    figure, (axis,) = canvas(title, size=(9, 1.6 + len(rows) * (0.25 + 0.09 * len(sets))))
    for place, name in enumerate(sets):
        own, (colour, marker) = numbers[numbers.set == name], look(name, place)
        height = own.row.map(rows.index) + 0.7 * ((place + 0.5) / len(sets) - 0.5)
        axis.hlines(height, own.low, own.high, color=colour, alpha=0.6)
        axis.plot(own.value, height, marker, color=colour, label=name)
    for name, value in (marks or {}).items():
        axis.axvline(value, color="0.4", linestyle=":", label=name)
    for line in range(1, len(rows)):
        axis.axhline(line - 0.5, color="0.9", zorder=0)
    axis.set(xlabel=x, yticks=range(len(rows)), yticklabels=rows, ylim=(len(rows) - 0.5, -0.5))
    axis.grid(axis="x", alpha=0.25)
    figure.legend(loc="outside right center", frameon=False)
    return Plot(figure, numbers)


def heat_map(table: pd.DataFrame, *, title: str, unit: str, size: tuple[float, float] = (8, 4.5)) -> Plot:
    """Plot a table as colours, with its values written in. The axes take the names of its index and columns."""
    figure, (axis,) = canvas(title, size=size)
    image = axis.imshow(table, cmap="Blues", aspect="auto")
    for (row, column), value in np.ndenumerate(table):
        colour = "white" if value > np.interp(0.6, [0, 1], image.get_clim()) else "black"
        axis.text(column, row, f"{value:.0f}" if value else "", ha="center", va="center", color=colour, fontsize=9)
    axis.set_xticks(range(table.shape[1]), table.columns, parse_math=False)
    axis.set_yticks(range(len(table)), table.index, parse_math=False)
    axis.set(xlabel=table.columns.name, ylabel=table.index.name)
    figure.colorbar(image, label=unit)
    return Plot(figure, table.reset_index())
