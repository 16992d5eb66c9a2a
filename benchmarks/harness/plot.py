"""Draws the manual's two plots: unibuf beside its baselines, and its kinds of memory beside each other."""

import math
from collections.abc import Iterator
from html import escape

from .measure import Line
from .report import amount, number
from .rows import KINDS, TRIP_SIZES, WITH_COPIES, kind_name, passes_title, size_name

WIDTH, LEFT, RIGHT, TOP, STEP = 860, 400, 780, 76, 24
TICKS = (0.5, 1, 2, 4, 8)
MET, MISSED, UNBOUND = "#2b7bba", "#d9651f", "#9aa3ab"
LEGEND = "unibuf's speed over its baseline's. Upright marks are targets, orange is a miss, grey has no target."
KIND_COLOURS = (MET, "#6aa56e", MISSED, UNBOUND)
KINDS_LEGEND = "The host fills a vector, ten kernels pass over it, and the host reads it. Lower is faster."


def position(speed: float) -> float:
    clamped = min(max(speed, TICKS[0]), TICKS[-1])
    return round(LEFT + (RIGHT - LEFT) * math.log(clamped / TICKS[0]) / math.log(TICKS[-1] / TICKS[0]), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def stroke(x1: float, y1: float, x2: float, y2: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{colour}" stroke-width="{width}"/>'


def bar(line: Line, y: int) -> Iterator[str]:
    target = line.target
    assert line.outcome is not None

    def as_speed(value: float) -> float:
        return value if target.kind == "speed" else 1 / value

    low, median, high = map(as_speed, line.outcome)
    colour = UNBOUND if target.bound is None else MET if line.is_met() else MISSED
    yield text(LEFT - 10, y + 4, f"{line.title} / {target.baseline}", "end")
    yield stroke(position(1), y, position(median), y, colour, 12)
    yield stroke(position(low), y, position(high), y, "#222")
    if target.bound is not None and as_speed(target.bound) <= TICKS[-1]:
        x = position(as_speed(target.bound))
        yield stroke(x, y - 7, x, y + 7, "#222", 2)
    yield text(WIDTH - 10, y + 4, number(median) + "×", "end").replace("<text", f'<text fill="{colour}"')


def picture(height: int, legend: str, setting: str, parts: list[str]) -> str:
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(10, 18, legend),
        text(10, 36, setting),
    ]
    return "\n".join(head + parts) + "\n</svg>\n"


def kinds_svg(lines: list[Line], setting: str) -> str:
    """For each size, a bar for each kind of memory. The slowest of a size has the full height."""
    floor, tallest, bar_width, group_width = 250, 150, 38, WIDTH // len(TRIP_SIZES)
    times = {line.title: line.ours.median for line in lines if line.target.baseline == WITH_COPIES}
    parts = []
    for index, (kind, colour) in enumerate(zip(KINDS, KIND_COLOURS)):
        parts += [
            stroke(10 + 130 * index, 58, 22 + 130 * index, 58, colour, 12),
            text(27 + 130 * index, 62, kind_name(kind)),
        ]
    for group, size in enumerate(TRIP_SIZES):
        measured = [times.get(f"{passes_title(size)}, {kind_name(kind)}", 0) for kind in KINDS]
        middle = group_width * (group + 0.5)
        parts.append(text(middle, floor + 18, size_name(size), "middle"))
        for index, (nanos, colour) in enumerate(zip(measured, KIND_COLOURS)):
            if nanos > 0:
                x, top = middle + (index - 1.5) * bar_width, round(floor - tallest * nanos / max(measured), 1)
                figure, unit = amount("nanos", nanos).split()
                parts += [
                    stroke(x, floor, x, top, colour, bar_width - 4),
                    text(x, top - 17, figure, "middle"),
                    text(x, top - 4, unit, "middle"),
                ]
    return picture(floor + 28, KINDS_LEGEND, setting, parts)


def svg(lines: list[Line], setting: str) -> str:
    """Each line as unibuf's speed over its baseline's, on a logarithmic axis."""
    bottom = TOP + STEP * len(lines)
    parts = []
    for tick in TICKS:
        x = position(tick)
        parts += [
            text(x, TOP - 18, f"{tick}×", "middle"),
            stroke(x, TOP - 12, x, bottom, "#888" if tick == 1 else "#ddd"),
        ]
    for index, line in enumerate(lines):
        parts += bar(line, TOP + STEP * index)
    return picture(bottom, LEGEND, setting, parts)
