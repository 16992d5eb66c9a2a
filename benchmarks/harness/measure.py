"""Runs a row's contenders in alternating rounds, and holds the figures against the targets."""

from __future__ import annotations

import statistics
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

from .rows import HEADLINES, Row, Target
from .workers import CORES, Answer, WorkerFailed, WorkerGroup

# For each side of a row, its answer in each round.
Figures = dict[str, list[Answer]]


class Spread(NamedTuple):
    low: float
    median: float
    high: float

    @staticmethod
    def of(values: list[float]) -> Spread:
        return Spread(*(statistics.quantiles(values, method="inclusive") if len(values) > 1 else values * 3))


class Line(NamedTuple):
    """One line of the table. `outcome` is what the target bounds."""

    title: str
    target: Target
    ours: Spread
    theirs: Spread | None = None
    outcome: Spread | None = None

    def is_met(self) -> bool:
        assert self.outcome is not None and self.target.bound is not None
        value, bound = self.outcome.median, self.target.bound
        return value >= bound if self.target.kind == "speed" else value <= bound


def measure(row: Row, group: WorkerGroup, rounds: int) -> Figures:
    """Returns each side's figures, round by round. A side that fails is left out."""
    start = time.monotonic()
    sides = {label: side for label, side in row.sides.items() if side.worker in group.workers}
    figures: Figures = {label: [] for label in sides}
    for number in range(-row.warm_ups, min(rounds, row.most_rounds)):
        # A round's contenders share a core, and take turns to go first.
        cores = CORES if row.threaded else [CORES[number % len(CORES)]]
        for label, side in list(sides.items())[:: -1 if number % 2 else 1]:
            millis = side.warm_up_millis() if number < 0 else row.millis
            try:
                # Threads that a trial starts while it is set up must not inherit a single core.
                answer = group.workers[side.worker].ask(side.trial, side.size, millis, CORES if number < 0 else cores)
                figures[label] += [answer] if number >= 0 else []
            except WorkerFailed:
                group.failures.append(f"{label} in {row.name}")
                del sides[label], figures[label]
    for worker in {side.worker for side in sides.values()}:
        group.workers[worker].ask("clear", 0, 0)
    print(f"{row.name}: {time.monotonic() - start:.1f} s", file=sys.stderr)
    return figures


def baseline_values(target: Target, figures: Figures) -> list[float]:
    if target.baseline is None:
        return []
    of_other_side = [answer[target.figure] for answer in figures.get(target.baseline, [])]
    return of_other_side + [answer[target.baseline] for answer in figures[target.subject] if target.baseline in answer]


def judge(row: Row, figures: Figures, simulator: bool) -> Iterator[Line]:
    """Yields a line for each target. The simulator has no GPU baselines, so it gives each figure once."""
    shown: set[str] = set()
    for target in row.targets:
        if target.subject not in figures:
            continue
        title = row.title + target.detail
        ours = [answer[target.figure] for answer in figures[target.subject]]
        theirs = baseline_values(target, figures)
        if target.pooled:
            ours, theirs = [statistics.mean(ours)], [statistics.mean(theirs)] if theirs else []
        if target.baseline is None:
            yield Line(title, target, Spread.of(ours), outcome=Spread.of(ours))
        elif theirs:
            outcomes = [target.outcome(*pair) for pair in zip(ours, theirs)]
            yield Line(title, target, Spread.of(ours), Spread.of(theirs), Spread.of(outcomes))
        elif simulator and title not in shown:
            yield Line(title, target, Spread.of(ours))
        shown.add(title)


def headlines(lines: list[Line]) -> list[Line]:
    return [
        line for wanted in HEADLINES for line in lines if (line.title, line.target.baseline) == wanted and line.theirs
    ]
