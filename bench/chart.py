"""Draws groups of horizontal bars on a logarithmic scale, as SVG."""

import math

COLOURS = ["#1f6feb", "#8b949e", "#e8590c", "#2f9e44"]
LEFT, TOP, WIDTH, BAR, GAP = 90, 70, 560, 11, 9


def draw_bars(title: str, groups: dict[str, dict[str, float]]) -> str:
    series = list(dict.fromkeys(name for group in groups.values() for name in group))
    values = [value for group in groups.values() for value in group.values()]
    lowest, highest = math.floor(math.log2(min(values))) - 1, math.ceil(math.log2(max(values)))
    bottom = TOP + BAR * len(values) + GAP * len(groups)

    def across(value: float) -> float:
        return LEFT + WIDTH * (math.log2(value) - lowest) / (highest - lowest)

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'

    def bar(x: float, y: float, length: float, name: str) -> str:
        colour = COLOURS[series.index(name) % len(COLOURS)]
        return f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.0f}" height="{BAR - 1}" fill="{colour}"/>'

    shapes = ['<rect width="100%" height="100%" fill="white"/>', text(LEFT, 20, title, 'font-size="15"')]
    for k, name in enumerate(series):
        shapes += [bar(LEFT + 100 * k, 32, BAR, name), text(LEFT + 100 * k + 16, 41, name)]
    for power in range(lowest, highest + 1):
        x = across(2.0**power)
        shapes.append(f'<path d="M{x:.0f} {TOP - 5}V{bottom}" stroke="{"#888" if power == 0 else "#ddd"}"/>')
        shapes.append(text(x, TOP - 9, f"{2.0**power:g}", 'text-anchor="middle"'))
    y = TOP
    for label, group in groups.items():
        shapes.append(text(LEFT - 8, y + BAR * len(group) / 2 + 3, label, 'text-anchor="end"'))
        for name, value in group.items():
            shapes += [
                bar(LEFT, y, across(value) - LEFT, name),
                text(across(value) + 4, y + 9, f"{value:.2f}", 'font-size="10"'),
            ]
            y += BAR
        y += GAP
    size = f'width="{LEFT + WIDTH + 50}" height="{bottom + 10}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, *shapes, "</svg>"]) + "\n"
