"""Draws the first table of docs/performance.md, from standard input, as an SVG of speed-ups."""

import math
import re
import sys

ROW = re.compile(r"\| (\w+) \| (latte-[^|]+) \|[^|]+\|[^|]+\| ([\d.]+)x \|")
COLOURS = {
    "KeyGen": "#0072b2",
    "Delegate": "#56b4e9",
    "Extract": "#d55e00",
    "Encrypt": "#009e73",
    "Decrypt": "#cc79a7",
}
LEFT, TOP, DECADE, PITCH = 170, 30, 210, 17


def position(ratio: float) -> float:
    return LEFT + DECADE * math.log10(ratio)


def main() -> None:
    rows = ROW.findall(sys.stdin.read())
    bottom = TOP + PITCH * len(rows)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{bottom + 26}"')
    print(' font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>')
    print(f'<text x="{LEFT}" y="18" font-weight="bold">Times faster than the authors\' code</text>')
    for tick in (1, 3, 10, 30, 100, 300):
        x = f"{position(tick):.0f}"
        print(f'<path d="M{x} {TOP}V{bottom}" stroke="#ddd"/>')
        print(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{tick}x</text>')
    for index, (operation, parameters, ratio) in enumerate(rows):
        y, end = TOP + PITCH * index, position(float(ratio))
        print(
            f'<text x="{LEFT - 8}" y="{y + 12}" text-anchor="end">{operation} {parameters}</text>'
        )
        print(
            f'<path d="M{LEFT} {y + 8}H{end:.0f}" stroke="{COLOURS[operation]}" stroke-width="12"/>'
        )
        print(f'<text x="{end + 5:.0f}" y="{y + 12}">{ratio}x</text>')
    print("</svg>")


if __name__ == "__main__":
    main()
