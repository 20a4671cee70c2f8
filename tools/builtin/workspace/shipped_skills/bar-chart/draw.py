"""Draws horizontal bars as SVG."""

from html import escape
from pathlib import Path

LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT = 170, 380, 28


def text(x: float, y: float, words: object, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(str(words))}</text>'


def draw(title: str, values: dict[str, float], target: str) -> None:
    low, high = min([0, *values.values()]), max([0, *values.values()])
    scale = BAR_WIDTH / ((high - low) or 1)
    width, height = LABEL_WIDTH + BAR_WIDTH + 90, ROW_HEIGHT * (len(values) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 26, title, 'font-weight="bold"'),
    ]
    for row, (label, value) in enumerate(values.items()):
        top, left = ROW_HEIGHT * row + 44, LABEL_WIDTH + (min(value, 0) - low) * scale
        parts.append(text(LABEL_WIDTH - 8, top + 15, label, 'text-anchor="end"'))
        parts.append(f'<rect x="{left:.1f}" y="{top}" width="{abs(value) * scale:.1f}" height="20" fill="#2160c4"/>')
        parts.append(text(left + abs(value) * scale + 6, top + 15, f"{value:.10g}"))
    Path(target).write_text("\n".join([*parts, "</svg>"]), encoding="utf-8")
    print(f"Saved {target}")
