"""Writes a Markdown summary of a CSV file."""

import csv
import math
import re
import statistics
from collections import Counter
from pathlib import Path


def as_number(cell: str) -> float | None:
    """1,234 is read as 1234, and 1,5 as 1.5."""
    grouped = re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", cell)
    try:
        number = float(cell.replace(",", "" if grouped else "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def describe(cells: list[str]) -> str:
    numbers = [number for number in map(as_number, cells) if number is not None]
    if numbers and len(numbers) == len(cells):
        figures = [min(numbers), statistics.median(numbers), statistics.mean(numbers), max(numbers), sum(numbers)]
        names = ["min", "median", "mean", "max", "sum"]
        return ", ".join([f"{name} {figure:.10g}" for name, figure in zip(names, figures, strict=True)])
    counts = Counter(cells)
    return f"{len(counts)} different: " + ", ".join([f"{cell} ({count})" for cell, count in counts.most_common(3)])


def summarise(source: str, target: str) -> None:
    lines = Path(source).read_text(encoding="utf-8").lstrip().splitlines(True)
    if not lines:
        raise ValueError(f"{source} is empty")
    delimiter = lines.pop(0)[4] if lines[0].startswith("sep=") else max(",;\t", key=lambda sign: lines[0].count(sign))
    headings, *rows = [row for row in csv.reader(lines, delimiter=delimiter) if "".join(row).strip()]
    report = [f"# {source}", "", f"{len(rows)} rows", "", "| Column | Empty | Summary |", "|---|---|---|"]
    for index, heading in enumerate(headings):
        cells = [row[index].strip() for row in rows if index < len(row) and row[index].strip()]
        parts = [heading, str(len(rows) - len(cells)), describe(cells)]
        report.append("| " + " | ".join([" ".join(part.replace("|", "/").split()) for part in parts]) + " |")
    Path(target).write_text("\n".join(report) + "\n", encoding="utf-8")
    print("\n".join(report))
