"""The README's chart: each paradigm's gain over its baseline, with its interval and its cost."""

from collections.abc import Iterator, Sequence
from html import escape

from lab.papers.catalog import Comparison

_WIDTH, _TOP, _LINE = 860, 56, 32
_ZERO, _FOR_100_POINTS = 430, 330  # in pixels
_STYLE = (
    "text{font:14px system-ui,sans-serif;fill:#555}.name{font-weight:600;fill:#111}line{stroke:#e3e3e3}"
    ".zero{stroke:#888}.gain line{stroke:currentColor;stroke-width:3;opacity:.5}.gain circle{fill:currentColor}"
)


def draw(comparisons: Sequence[Comparison]) -> str:
    bottom = _TOP + _LINE * len(comparisons)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 12}" role="img">',
        f'<title>Each gain and its cost</title><style>{_STYLE}</style><rect width="100%" height="100%" fill="#fff"/>',
        *_axis(bottom),
    ]
    for number, one in enumerate(comparisons):
        parts += [f'<g transform="translate(0 {_TOP + _LINE * number + _LINE // 2})">', *_line(one), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _axis(bottom: int) -> Iterator[str]:
    yield f'<text class="name" x="{_across(0.25)}" y="22" text-anchor="middle">Gain in points</text>'
    yield f'<text class="name" x="{_WIDTH - 16}" y="22" text-anchor="end">Tokens</text>'
    for points in range(-25, 101, 25):
        x, kind = _across(points / 100), "grid" if points else "zero"
        yield f'<line class="{kind}" x1="{x}" x2="{x}" y1="{_TOP}" y2="{bottom}"/>'
        yield f'<text x="{x}" y="{_TOP - 8}" text-anchor="middle">{points}</text>'


def _line(one: Comparison) -> Iterator[str]:
    (low, high), own = one.interval, one.rows[-1]
    colour = "#12733f" if low > 0 else "#b3261e" if high < 0 else "#1f5fbf"
    yield f'<text class="name" x="16" y="5">{escape(one.agent)}</text>'
    yield f'<text x="106" y="5">{own.tasks} of {escape(one.tasks)}{" *" * (not one.unseen)}</text>'
    yield f'<g class="gain" color="{colour}"><line x1="{_across(low)}" x2="{_across(high)}"/>'
    yield f'<circle cx="{_across(own.difference)}" r="5.5"/></g>'
    yield f'<text x="{_WIDTH - 16}" y="5" text-anchor="end">{one.cost:.1f} times</text>'


def _across(gain: float) -> int:
    return round(_ZERO + _FOR_100_POINTS * gain)
