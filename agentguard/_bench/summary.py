"""Results as tables for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from agentguard._bench.results import Results
from agentguard._bench.scores import Score
from agentguard._core.text import printable

_LABELS_WIDTH, _SCORE_WIDTH = 28, 18


def show(results: Results) -> None:
    """Print each suite's headline metrics, and the limits of the run."""
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 200
    for name, scored in results.scores.items():
        sizes = ", ".join(f"{count:,} {what}" for what, count in scored.sample.items())
        console.print(f"{name}: {sizes}", style="bold")
        metrics = scored.headline[: max(2, (console.width - _LABELS_WIDTH) // _SCORE_WIDTH)]
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for heading in ("agent", "arm", *metrics):
            table.add_column(heading.replace("_", " "), overflow="fold")
        for cell in scored.cells:
            scores = (_score_text(cell.metrics.get(metric)) for metric in metrics)
            table.add_row(printable(cell.agent), printable(cell.arm), *scores)
        console.print(table)
    console.print("In brackets: 95% intervals, clustered by scenario.")
    if results.conditions.not_tested:
        lines = (f"- {printable(line)}" for line in results.conditions.not_tested)
        console.print("Limits of this run:", *lines, sep="\n")


def _score_text(score: Score | None) -> Text:
    return Text.assemble(f"{score!s:>6}", (f" [{score.interval}]", "dim")) if score else Text()
