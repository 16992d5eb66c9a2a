"""Writes the table, and puts a run's results into the manual."""

from __future__ import annotations

import re
import shutil
import sys
from pathlib import Path

from .measure import Line, Spread

TABLE, HEADLINES, PLOT, KINDS_PLOT = "performance.md", "headlines.md", "performance.svg", "kinds.svg"
TIME = ((1e6, " ms"), (1e3, " µs"), (1, " ns"))
UNITS: dict[str, tuple[tuple[float, str], ...]] = {
    "nanos": TIME,
    "p99": TIME,
    "cold": TIME,
    "round": TIME,
    "held": ((1, ""),),
    "bytes": ((1 << 20, " MiB"), (1, " B")),
    "share": ((0.01, "%"),),
}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}" if abs(value) >= 0.001 else "0"


def amount(figure: str, value: float) -> str:
    scale, unit = next((pair for pair in UNITS[figure] if abs(value) >= pair[0]), UNITS[figure][-1])
    return number(value / scale) + unit


def with_spread(figure: str, spread: Spread | None) -> str:
    if spread is None:
        return ""
    half = (spread.high - spread.low) / 2
    if half == 0:
        return amount(figure, spread.median)
    relative = UNITS[figure] is TIME
    return f"{amount(figure, spread.median)} ± {f'{half / spread.median:.0%}' if relative else amount(figure, half)}"


def outcome(line: Line) -> str:
    target, spread = line.target, line.outcome
    if line.theirs is None or spread is None:
        return ""
    if target.kind == "amount":
        return amount(target.figure, spread.median) + " more"
    measure = "time" if UNITS[target.figure] is TIME else "figure"
    wording = f"of its {measure}" if target.kind == "time" else "times its speed"
    quartiles = "" if target.pooled else f" ({number(spread.low)}–{number(spread.high)})"
    return f"**{number(spread.median)}** {wording}{quartiles}"


def verdict(line: Line) -> str:
    target = line.target
    if target.bound is None or line.outcome is None:
        return ""
    bound = amount(target.figure, target.bound) if target.kind == "amount" else f"{target.bound:,g}"
    return f"{'≥' if target.kind == 'speed' else '≤'} {bound}: {'met' if line.is_met() else '**missed**'}"


def table(lines: list[Line], setting: str) -> str:
    text = f"{setting}.\n\n| Work | unibuf | Baseline | Its figure | Result | Target |\n|---|--:|---|--:|---|---|\n"
    for line in lines:
        figure = line.target.figure
        baseline = line.target.baseline if line.theirs and line.target.baseline else ""
        cells = (line.title, with_spread(figure, line.ours), baseline, with_spread(figure, line.theirs))
        text += "| " + " | ".join((*cells, outcome(line), verdict(line))) + " |\n"
    return text


def between_marks(page: str, mark: str, text: str) -> str:
    return re.sub(rf"(?s)(?<=<!-- {mark} -->\n).*(?=<!-- /{mark} -->)", lambda _: text, page)


def publish(results: Path, docs: Path) -> None:
    measured = (results / TABLE).read_text(encoding="utf-8")
    if measured.startswith("SIMULATOR"):
        sys.exit("The manual's table holds GPU figures, and these are the simulator's.")
    page = (docs / TABLE).read_text(encoding="utf-8")
    page = between_marks(page, "table", measured)
    page = between_marks(page, "headlines", (results / HEADLINES).read_text(encoding="utf-8"))
    (docs / TABLE).write_text(page, encoding="utf-8")
    for plot in (PLOT, KINDS_PLOT):
        shutil.copyfile(results / plot, docs / plot)
