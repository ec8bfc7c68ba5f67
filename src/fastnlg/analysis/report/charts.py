"""The report's charts. Each summarises, so its size does not grow with the number of segments."""

from __future__ import annotations

import base64
import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec

from fastnlg.analysis.significance.compare import Estimate
from fastnlg.base.arrays import Values
from fastnlg.base.extras import import_extra

INK, MUTED, RULE = "#1c2733", "#64748b", "#e2e8f0"
# The first is the baseline's.
COLOURS = ("#64748b", "#0072b2", "#d55e00", "#009e73", "#b8609a", "#e69f00", "#56b4e9", "#7a5195")
NARROW, WIDE = 2.9, 5.9  # Inches, for four or two charts to a row.
MOST_DOTS = 500  # More points than this are drawn as a density.
FEWEST_BINS, MOST_BINS = 12, 40
LONGEST_LABEL = 18

STYLE = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.parse_math": False,  # A system's name may hold dollar signs.
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 10,
    "grid.color": "#f1f5f9",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.solid_capstyle": "butt",  # Any other would draw intervals too wide.
    "svg.fonttype": "none",  # The browser sets the text, in any script.
    "svg.hashsalt": "fastnlg",
}

Arguments = ParamSpec("Arguments")


def colour_of(system: int) -> str:
    return COLOURS[1 + (system - 1) % (len(COLOURS) - 1) if system else 0]


def _chart(draw: Callable[Arguments, Any]) -> Callable[Arguments, str]:
    """Turns a function that draws on axes into one that gives an SVG's data URL."""

    @wraps(draw)
    def render(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> str:
        style = import_extra("matplotlib.style", "report", "the report")
        svg = io.BytesIO()
        with style.context(["default", STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            axes = draw(*arguments, **keywords)
            axes.figure.savefig(svg, format="svg", dpi=110, metadata={"Date": None})
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"

    return render


@_chart
def intervals(metric: str, estimates: Mapping[str, Estimate]) -> Any:
    axes = _lanes(metric, list(estimates))
    axes.axvline(next(iter(estimates.values())).score, color=MUTED, linewidth=0.7, linestyle=":")
    for lane, estimate in enumerate(estimates.values()):
        colour = colour_of(lane)
        axes.plot(estimate.interval, [lane, lane], color=colour, linewidth=5, alpha=0.3)
        axes.plot(estimate.score, lane, "o", color=colour, markersize=6)
    return axes


@_chart
def distributions(metric: str, segments: Mapping[str, Values]) -> Any:
    """A histogram per system, all on one scale, with a tick at the median."""
    import numpy as np

    axes = _lanes(metric, list(segments), 0.42)
    pooled = np.concatenate(list(segments.values()))
    low, high = _extent(pooled)
    edges = np.linspace(low, high, 1 + _bins(len(pooled) / len(segments)))
    counts = [np.histogram(values.clip(low, high), edges)[0] for values in segments.values()]
    for lane, (values, count) in enumerate(zip(segments.values(), counts, strict=True)):
        floor, colour = lane + 0.4, colour_of(lane)
        tops = floor - 0.85 * count / np.max(counts)
        axes.stairs(tops, edges, baseline=floor, fill=True, color=colour, alpha=0.45, linewidth=0)
        axes.plot([np.clip(np.median(values), low, high)] * 2, [floor, floor - 0.5], color=colour)
    return axes


@_chart
def cloud(
    title: str, labels: Sequence[str], points: Sequence[tuple[Values, Values]], width: float
) -> Any:
    """Each system's segments, and the mean of y for each tenth of them by x."""
    import numpy as np

    axes = _plane(title, labels, width)
    x, y = (np.concatenate(side) for side in zip(*points, strict=True))
    if len(x) <= MOST_DOTS:
        for system, (own_x, own_y) in enumerate(points):
            axes.plot(own_x, own_y, "o", color=colour_of(system), alpha=0.55, ms=4.5, mew=0)
    else:
        extents = [_extent(x), _extent(y)]
        counts = np.histogram2d(
            x.clip(*extents[0]), y.clip(*extents[1]), _bins(len(x) / 4), extents
        )[0].T
        shade = {"cmap": "Blues", "vmin": 0, "interpolation": "none", "aspect": "auto"}
        image = np.ma.masked_equal(np.sqrt(counts), 0)
        axes.imshow(image, origin="lower", extent=[*extents[0], *extents[1]], **shade)
    cuts = np.quantile(x, np.linspace(0, 1, 1 + min(10, max(1, len(x) // 10)))[1:-1])
    slices = np.unique(np.searchsorted(cuts, x), return_inverse=True)[1]
    means = [np.bincount(slices, side) / np.bincount(slices) for side in (x, y)]
    axes.plot(*means, color=INK, linewidth=1.3, marker="o", ms=2.5, scalex=False, scaley=False)
    if len(x) <= MOST_DOTS:
        axes.autoscale_view()
    return axes


@_chart
def system_points(
    title: str, labels: Sequence[str], points: Mapping[str, Sequence[float]], width: float
) -> Any:
    axes = _plane(title, labels, width)
    axes.margins(0.22)
    for system, (name, point) in enumerate(points.items()):
        axes.plot(*point, "o", color=colour_of(system), markersize=7)
        place = {"xytext": (0, 6), "textcoords": "offset points", "ha": "center"}
        axes.annotate(_label(name), point, color=colour_of(system), fontsize=8, **place)
    return axes


def _axes(title: str, width: float, height: float) -> Any:
    figure = import_extra("matplotlib.figure", "report", "the report").Figure
    axes = figure((width, height), layout="constrained").add_subplot()
    axes.set_title(_label(title, 2 * LONGEST_LABEL))
    axes.locator_params(nbins=4)
    return axes


def _lanes(title: str, systems: Sequence[str], lane_height: float = 0.28) -> Any:
    axes = _axes(title, NARROW, 0.6 + lane_height * len(systems))
    axes.set_yticks(range(len(systems)), list(map(_label, systems)), color=INK)
    axes.set_ylim(len(systems) - 0.5, -0.5)
    axes.grid(False, axis="y")
    axes.spines["left"].set_visible(False)
    return axes


def _plane(title: str, labels: Sequence[str], width: float) -> Any:
    axes = _axes(title, width, 2.5)
    axes.set(xlabel=_label(labels[0]), ylabel=_label(labels[1]))
    return axes


def _bins(points: float) -> int:
    return min(max(FEWEST_BINS, round(math.sqrt(points))), MOST_BINS)


def _extent(values: Values) -> tuple[float, float]:
    """The range without far outliers, which are drawn at its edge. Never empty."""
    import numpy as np

    least, low, high, most = np.quantile(values, [0, 0.05, 0.95, 1])
    reach = high - low or most - least
    low, high = max(least, low - reach), min(most, high + reach)
    return (low, high) if high - low > 1e-9 * abs(high) else (low - 0.5, high + 0.5)


def _label(name: str, longest: int = LONGEST_LABEL) -> str:
    """XML cannot hold control characters. Long names lose their middle, as both ends tell most."""
    text = "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in str(name))
    return text if len(text) <= longest else f"{text[: longest // 2 - 1]}…{text[-longest // 2 :]}"
