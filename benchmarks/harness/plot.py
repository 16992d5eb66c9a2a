"""Draws comparisons as unibuf's speed over its baseline's, on a logarithmic axis."""

import math
from collections.abc import Iterator
from html import escape

from .measure import Line
from .report import number

WIDTH, LEFT, RIGHT, TOP, STEP = 860, 380, 780, 76, 24
TICKS = (0.5, 1, 2, 4, 8)
MET, MISSED, UNBOUND = "#2b7bba", "#d9651f", "#9aa3ab"
LEGEND = "unibuf's speed over its baseline's. Upright marks are targets, orange is a miss, grey has no target."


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


def svg(lines: list[Line], setting: str) -> str:
    bottom = TOP + STEP * len(lines)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(10, 18, LEGEND),
        text(10, 36, setting),
    ]
    for tick in TICKS:
        x = position(tick)
        parts += [
            text(x, TOP - 18, f"{tick}×", "middle"),
            stroke(x, TOP - 12, x, bottom, "#888" if tick == 1 else "#ddd"),
        ]
    for index, line in enumerate(lines):
        parts += bar(line, TOP + STEP * index)
    return "\n".join(parts) + "\n</svg>\n"
