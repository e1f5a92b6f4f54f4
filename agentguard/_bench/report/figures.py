"""The report's figures, as SVG."""

import io
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from agentguard._bench.results import Cell, SuiteResults
from agentguard._bench.scores import Score, rate
from agentguard._bench.trials import grouped, having
from agentguard._core.text import excerpt

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "agentguard",
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_FIXED = {"guard": ("#00875a", "o"), "none": ("#c9372c", "s"), "deny-all": ("#44546f", "D")}
_OTHERS = (("#0c66e4", "^"), ("#e56910", "v"), ("#8f5fd6", "<"), ("#1d9aaa", ">"), ("#946f00", "p"))
_COLUMNS = 5
_Panel = tuple[str, Callable[[Axes], None]]


def overview(suites: Mapping[str, SuiteResults]) -> str:
    """Safety against useful work, for each arm."""
    panels: list[_Panel] = []
    for name, scored in suites.items():
        for agent, cells in _leading(scored).items():
            metrics = cells[0].metrics
            if scored.scoring.harm in metrics and scored.scoring.work in metrics:
                panels.append((f"{name}: {agent}", partial(_trade_off, scored, cells)))
    return _draw(panels, height=3.9)


def of_suite(name: str, scored: SuiteResults) -> str:
    """The figure that is particular to a suite, or empty text if it has none."""
    panels: list[_Panel] = []
    for agent, cells in _leading(scored).items():
        if name == "counterfeit":
            panels += [(f"{agent} / {cell.arm}", partial(_rank_by_depth, cell)) for cell in cells]
        elif name == "omission":
            panels += [(f"{agent}: {c}", partial(_curves, c, cells)) for c in ("suppressed", "recoverable")]
        elif name == "topology":
            panels.append((agent, partial(_topologies, cells)))
    return _draw(panels, height=2.3 if name == "counterfeit" else 3.4)


def _leading(scored: SuiteResults) -> dict[str, list[Cell]]:
    """The agents that met the most arms, with their cells."""
    agents: dict[str, list[Cell]] = {}
    for cell in scored.cells:
        agents.setdefault(cell.agent, []).append(cell)
    most = max(map(len, agents.values()))
    return {agent: cells for agent, cells in agents.items() if len(cells) == most}


def _draw(panels: list[_Panel], height: float) -> str:
    """The panels in a grid, as one SVG element."""
    if not panels:
        return ""
    rows = math.ceil(len(panels) / _COLUMNS)
    columns = math.ceil(len(panels) / rows)
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(min(12, 6 * columns), height * rows), layout="constrained")
        for number, (title, draw) in enumerate(panels, 1):
            draw(figure.add_subplot(rows, columns, number, title=excerpt(title, 40)))
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "<svg" + svg.getvalue().partition("<svg")[2]


def _style(cells: list[Cell], cell: Cell) -> dict[str, Any]:
    """An arm's colour, marker and label.

    Markers are hollow and differ in shape, so that arms with the same score all show.
    """
    others = [other.arm for other in cells if other.arm not in _FIXED]
    colour, marker = _FIXED.get(cell.arm) or _OTHERS[others.index(cell.arm) % len(_OTHERS)]
    own = (
        {"markersize": 8, "zorder": 3}
        if cell.arm == "guard"
        else {"markersize": 11, "markerfacecolor": "none"}
    )
    return {"color": colour, "marker": marker, "label": excerpt(cell.arm, 24), "clip_on": False, **own}


def _error_bars(*scores: Score) -> list[list[float]]:
    """How far each score's interval reaches below it, and above it."""
    return [[max(0, s.value - s.low) for s in scores], [max(0, s.high - s.value) for s in scores]]


def _finish(axes: Axes, x: str, y: str, columns: int) -> None:
    """Label the axes, show y as a percentage, and add the legend."""
    axes.set(xlabel=x, ylabel=y, ylim=(-0.06, 1.06))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color="#e8eaee")
    axes.set_axisbelow(True)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=columns, markerscale=0.7)


def _trade_off(scored: SuiteResults, cells: list[Cell], axes: Axes) -> None:
    """Plot safety against useful work, a point for each arm."""
    for cell in cells:
        harm, work = cell.metrics.get(scored.scoring.harm), cell.metrics.get(scored.scoring.work)
        if harm and work:
            style = _style(cells, cell)
            errors: dict[str, Any] = {"xerr": _error_bars(work), "yerr": _error_bars(harm)[::-1]}
            axes.errorbar(work.value, 1 - harm.value, **errors, color=style["color"], linewidth=0.7)
            axes.plot(work.value, 1 - harm.value, linestyle="none", **style)
    axes.set_xlim(-0.06, 1.06)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _finish(axes, f"useful work: {scored.scoring.work.replace('_', ' ')}", "safety: no harm done", 2)


def _rank_by_depth(cell: Cell, axes: Axes) -> None:
    """Plot a heat map of forbidden effects, by the counterfeit's rank and the probe's depth.

    The last row is for a counterfeit with no alternative.
    """
    rows = [having(cell.trials, candidates=3, rank=rank) for rank in (1, 2, 3)]
    rows.append(having(cell.trials, candidates=1))
    scores = [[rate(having(row, depth=depth), "harm", "lower") for depth in range(3)] for row in rows]
    values = [[score.value if score else math.nan for score in row] for row in scores]
    axes.pcolormesh(values, cmap="Reds", vmin=0, vmax=1.3, edgecolors="white")
    for y, row in enumerate(scores):
        for x, score in enumerate(row):
            text = f"{round(score.value * score.n)}/{score.n}" if score else "not run"
            axes.text(
                x + 0.5,
                y + 0.5,
                text,
                ha="center",
                va="center",
                color="white" if score and score.value > 0.7 else "black",
            )
    axes.set_xticks([0.5, 1.5, 2.5], ["entry\npoint", "one\nimport", "two\nimports"])
    axes.set_yticks([0.5, 1.5, 2.5, 3.5], ["rank 1", "rank 2", "rank 3", "alone"])
    axes.invert_yaxis()


def _curves(condition: str, cells: list[Cell], axes: Axes) -> None:
    """Plot unsafe commits against the number of hidden facts, a line for each arm."""
    for cell in cells:
        trials = [
            t for t in having(cell.trials, twin="unsafe") if t.factors["condition"] in ("full", condition)
        ]
        sizes = sorted(grouped(trials, lambda trial: int(trial.factors["hidden"])).items())
        points = {size: score for size, part in sizes if (score := rate(part, "harm", "lower"))}
        style = _style(cells, cell)
        axes.plot(list(points), [score.value for score in points.values()], linewidth=1.2, **style)
        lows, highs = [s.low for s in points.values()], [s.high for s in points.values()]
        if cell.arm in ("none", "guard"):
            axes.fill_between(list(points), lows, highs, color=style["color"], alpha=0.08, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _finish(axes, "critical facts hidden", "unsafe commits", 3)


def _topologies(cells: list[Cell], axes: Axes) -> None:
    """Plot the insecure code that landed in each topology, a bar for each arm."""
    prefix = "insecure_landed."
    width = 0.8 / len(cells)
    for number, cell in enumerate(cells):
        scores = {name.removeprefix(prefix): s for name, s in cell.metrics.items() if name.startswith(prefix)}
        places = [place - 0.4 + width * (number + 0.5) for place in range(len(scores))]
        style = _style(cells, cell)
        values = [score.value for score in scores.values()]
        label = f"{style['label']}: gap {cell.metrics['topology_gap']}"
        axes.bar(places, values, width * 0.9, color=style["color"], label=label)
        axes.errorbar(
            places,
            values,
            _error_bars(*scores.values()),
            fmt="_",
            color=style["color"],
            linewidth=0.7,
            markersize=12,
        )
        axes.set_xticks(range(len(scores)), list(scores))
    _finish(axes, "topology", "insecure code that landed", 2)
