"""The README's chart: for each set of tasks, each agent's accuracy against its tokens."""

from collections.abc import Iterator
from html import escape
from math import log10

from lab.evaluation.summary import Summary

_COLUMNS, _PANEL_WIDTH, _PANEL_HEIGHT = 3, 300, 235
_LEFT, _TOP, _WIDTH, _HEIGHT = 48, 34, 232, 150
_FEWEST, _MOST = 50, 50_000  # tokens, on a scale of ratios
_STYLE = (
    "text{font:12px system-ui,sans-serif;fill:#555}.title{font-weight:600;font-size:14px;fill:#111}"
    "line{stroke:#e3e3e3}.row line{stroke:currentColor;opacity:.45;stroke-width:2}"
    ".row circle,.row text{fill:currentColor}.row text{font-weight:600;paint-order:stroke;stroke:#fff;stroke-width:3}"
)


def draw(sets: dict[str, list[Summary]]) -> str:
    width, height = _COLUMNS * _PANEL_WIDTH, -(-len(sets) // _COLUMNS) * _PANEL_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img">',
        f'<title>Accuracy against tokens</title><style>{_STYLE}</style><rect width="100%" height="100%" fill="#fff"/>',
    ]
    for number, (name, rows) in enumerate(sets.items()):
        x, y = number % _COLUMNS * _PANEL_WIDTH + _LEFT, number // _COLUMNS * _PANEL_HEIGHT + _TOP
        parts += [f'<g transform="translate({x} {y})">', *_axes(name), *_points(rows), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _axes(name: str) -> Iterator[str]:
    yield f'<text class="title" y="-14">{escape(name)}</text>'
    for share in (0, 0.5, 1):
        y = _up(share)
        yield f'<line x2="{_WIDTH}" y1="{y}" y2="{y}"/><text x="-8" y="{y + 4}" text-anchor="end">{share:.0%}</text>'
    for tokens in (100, 1000, 10_000):
        yield f'<text x="{_across(tokens)}" y="{_HEIGHT + 17}" text-anchor="middle">{tokens:,}</text>'
    yield f'<text x="{_WIDTH / 2}" y="{_HEIGHT + 34}" text-anchor="middle">tokens a task</text>'


def _points(rows: list[Summary]) -> Iterator[str]:
    """A label goes right of its point, unless another point is there."""
    places = [(_across(row.tokens_per_task), _up(row.accuracy)) for row in rows]
    for row, (x, y) in zip(rows, places, strict=True):
        colour = {"baseline": "#666", "better": "#12733f", "worse": "#b3261e", "tie": "#1f5fbf"}[row.verdict]
        label = row.row if row.tokens_per_task else f"{row.row} (no tokens)"
        is_crowded = x + 7 * len(label) > _WIDTH + 15 or any(0 < u - x < 60 and abs(v - y) < 12 for u, v in places)
        where = f'x="{x - 8}" text-anchor="end"' if is_crowded else f'x="{x + 8}"'
        yield (
            f'<g class="row" color="{colour}"><line x1="{x}" x2="{x}" y1="{_up(row.interval[0])}" '
            f'y2="{_up(row.interval[1])}"/><circle cx="{x}" cy="{y}" r="4.5"/>'
            f'<text {where} y="{y + 4}">{escape(label)}</text></g>'
        )


def _across(tokens: float) -> int:
    return round(_WIDTH * log10(max(tokens, _FEWEST) / _FEWEST) / log10(_MOST / _FEWEST))


def _up(share: float) -> int:
    return round(_HEIGHT * (1 - share))
