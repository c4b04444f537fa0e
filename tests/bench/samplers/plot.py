"""Draws sampler_bench's JSON, from standard input, as an SVG on standard output."""

import json
import math
import sys
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

# For each sampler, each sigma's value.
Series = dict[str, dict[float, float]]

# Colour and dashes, in the legend's three columns.
GROUPS = {
    "One centre, constant time": {
        "FACCT": ("#0072b2", "none"),
        "Centred": ("#56b4e9", "none"),
        "Convolution": ("#009e73", "none"),
        "Reordered-CDT": ("#000000", "none"),
    },
    "Any centre, constant time": {"COSAC": ("#d55e00", "7 3"), "Window": ("#e69f00", "7 3")},
    "Any centre, variable time": {
        "Twin-CDT": ("#882255", "2 2"),
        "Lazy-CDT": ("#cc79a7", "2 2"),
        "Taylor-CDT": ("#777777", "2 2"),
    },
}
STYLES = {name: style for group in GROUPS.values() for name, style in group.items()}
TOP, WIDTH, HEIGHT, OCTAVES = 32, 230, 250, 20


def text(x: float, y: float, content: str, anchor: str = "start", weight: str = "normal") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} font-weight="{weight}">{content}</text>'


def line(points: list[tuple[float, float]], colour: str, dashes: str, width: int = 2) -> str:
    path = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    stroke = f'stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"'
    return f'<polyline points="{path}" fill="none" {stroke}/>'


@dataclass(frozen=True)
class Panel:
    """Log-log axes, whose ends are the first and last tick."""

    left: int
    title: str
    ticks: list[int]

    def x(self, sigma: float) -> float:
        return self.left + WIDTH * math.log2(sigma) / OCTAVES

    def y(self, value: float) -> float:
        share = math.log(value / self.ticks[0]) / math.log(self.ticks[-1] / self.ticks[0])
        return TOP + HEIGHT * (1 - share)

    def draw(self, series: Series) -> list[str]:
        bottom, right = TOP + HEIGHT, self.left + WIDTH
        parts = [
            text(self.left, TOP - 14, self.title, weight="bold"),
            text(self.left + WIDTH / 2, bottom + 34, "log₂ sigma", "middle"),
        ]
        for tick in self.ticks:
            y = self.y(tick)
            parts.append(line([(self.left, y), (right, y)], "#dddddd", "none", 1))
            parts.append(text(self.left - 6, y + 4, f"{tick:,}", "end"))
        for octave in range(0, OCTAVES + 1, 4):
            x = self.x(2**octave)
            parts.append(line([(x, TOP), (x, bottom)], "#dddddd", "none", 1))
            parts.append(text(x, bottom + 16, str(octave), "middle"))
        for name, values in series.items():
            points = [(self.x(s), self.y(v)) for s, v in sorted(values.items()) if v > 0]
            if points:
                parts.append(line(points, *STYLES[name]))
        return parts


def legend() -> list[str]:
    parts = []
    for column, (title, group) in enumerate(GROUPS.items()):
        x, top = 40 + 275 * column, TOP + HEIGHT + 62
        parts.append(text(x, top, title, weight="bold"))
        for row, (name, style) in enumerate(group.items(), 1):
            y = top + 17 * row
            parts += [line([(x, y - 4), (x + 28, y - 4)], *style), text(x + 36, y, name)]
    return parts


def best(runs: list[dict[str, Any]], field: str, unit: float) -> Series:
    """The largest of each benchmark's repetitions, which is the one least disturbed."""
    series: Series = defaultdict(lambda: defaultdict(float))
    for run in runs:
        if run["run_type"] == "iteration":
            name, sigma = run["run_name"].split("/")
            series[name][float(sigma)] = max(series[name][float(sigma)], run[field] / unit)
    return series


def main() -> None:
    runs = json.load(sys.stdin)["benchmarks"]
    speeds = best(runs, "items_per_second", 1e6)
    fixed = {name: speeds.pop(name) for name in GROUPS["One centre, constant time"]}
    decades = [10**power for power in range(1, 7)]
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 870 425"'
        ' font-family="sans-serif" font-size="12">',
        "<title>Speed and table size of each Gaussian sampler, by sigma</title>",
        '<rect width="870" height="425" fill="white"/>',
        *Panel(40, "Million samples/s, one centre", [10, 20, 50, 100, 200, 400]).draw(fixed),
        *Panel(315, "Million samples/s, any centre", [30, 40, 60, 80, 100, 120]).draw(speeds),
        *Panel(625, "Table bytes (COSAC: none)", decades).draw(best(runs, "table_bytes", 1)),
        *legend(),
        "</svg>",
    ]
    sys.stdout.buffer.write(("\n".join(parts) + "\n").encode())


if __name__ == "__main__":
    main()
