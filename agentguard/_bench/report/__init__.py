"""One HTML page that needs no other file and loads nothing."""

import base64
import gzip
import hashlib
from pathlib import Path

import jinja2

from agentguard._bench.report import figures
from agentguard._bench.results import Cell, Results, SuiteResults
from agentguard._bench.scores import Score
from agentguard._bench.trials import TRIAL

_HERE = Path(__file__).parent


def write(results: Results, path: Path) -> None:
    """Save the report on these results as one HTML file."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE), autoescape=True, undefined=jinja2.StrictUndefined
    )
    script = (_HERE / "viewer.js").read_text("utf-8")
    page = environment.get_template("page.html").render(
        suites=results.scores,
        conditions=results.summary()["conditions"],
        overview=figures.overview(results.scores),
        figure=figures.of_suite,
        table=_table,
        packed=_packed,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.write_bytes(page.encode(errors="backslashreplace"))


def _table(scored: SuiteResults) -> tuple[list[str], list[tuple[str, list[Score | None]]]]:
    """Column headings and labelled rows. Of the cells and the metrics, the more numerous run down."""
    every = (name for cell in scored.cells for name in cell.metrics)
    names = list(dict.fromkeys([*scored.headline, *every]))
    metrics = [name.replace("_", " ").replace(".", ": ") for name in names]
    cells = [f"{cell.agent} / {cell.arm}" for cell in scored.cells]
    rows = [[cell.metrics.get(name) for name in names] for cell in scored.cells]
    if len(metrics) > len(cells):
        transposed = [list(column) for column in zip(*rows, strict=True)]
        return cells, list(zip(metrics, transposed, strict=True))
    return metrics, list(zip(cells, rows, strict=True))


def _packed(cell: Cell) -> str:
    """A cell's trials as gzipped JSON Lines in base64.

    The page unpacks a cell's trials when they are opened, so that it stays small and quick.
    """
    lines = b"\n".join(map(TRIAL.dump_json, cell.trials))
    return base64.b64encode(gzip.compress(lines, 6, mtime=0)).decode()
