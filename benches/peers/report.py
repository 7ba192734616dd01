"""The figures beside their targets, as a Markdown table and as a chart."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from contenders import GATEWRIGHT, PEERS

# By row, and then by contender.
Figures = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Row:
    key: str
    title: str
    # The most, or with `higher_is_better` the least, that Gatewright's figure may be, as a multiple of the basis.
    target: float
    higher_is_better: bool = False
    # The basis in words, its row if that is another, and those whose best figure it is.
    basis: str = "the best peer"
    basis_row: str = ""
    rivals: Sequence[str] = tuple(PEERS)

    def verdict(self, figures: Figures) -> list[str]:
        others = figures.get(self.basis_row or self.key, {})
        rivals = [others[name] for name in self.rivals if name in others]
        target = f"{'≥' if self.higher_is_better else '≤'} {self.target:g} of {self.basis}"
        best = (max if self.higher_is_better else min)(rivals, default=0)
        if best <= 0 or GATEWRIGHT not in figures[self.key]:
            return ["", target, ""]
        ratio = figures[self.key][GATEWRIGHT] / best
        met = ratio >= self.target if self.higher_is_better else ratio <= self.target
        return [f"{ratio:.2f}", target, "yes" if met else "**no**"]


ROWS = [
    Row("cpu", "CPU per call, 1 KB, 32 connections (µs)", 0.5),
    Row(
        "cpu_github",
        "CPU per call, 1 KB, with GitHub's description (µs)",
        0.5,
        basis_row="cpu",
        basis="the best peer's 1 KB call",
    ),
    Row("cpu_large", "CPU per call, 100 KB, one connection (µs)", 0.25),
    Row("rate", "Calls a second, 32 connections", 2, higher_is_better=True),
    Row("p50", "Latency added at one connection, p50 (µs)", 0.5),
    Row("p99", "Latency added at one connection, p99 (µs)", 1),
    Row("start", "Start to first tools/list, GitHub (ms)", 0.1),
    Row("memory", "Memory after load, GitHub (MiB)", 0.25),
    Row(
        "search",
        "CPU per search of 11,422 operations (µs)",
        10,
        basis="its own 1 KB call",
        basis_row="cpu",
        rivals=[GATEWRIGHT],
    ),
    Row("call", "gatewright call, GitHub, whole process (ms)", 0.125, basis="the best peer's start", basis_row="start"),
]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, ["---"] * len(headings), *rows])


def machine() -> str:
    model = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0].strip("\t :")
    return f"{len(os.sched_getaffinity(0))} cores of {model or os.uname().machine}"


def table(figures: Figures, names: Sequence[str]) -> str:
    def cells(row: Row) -> list[str]:
        values = figures[row.key]
        return [row.title, *(number(values[name]) if name in values else "" for name in names), *row.verdict(figures)]

    return markdown(["Figure", *names, "Ratio", "Target", "Met"], [cells(row) for row in ROWS if row.key in figures])


def chart(figures: Figures) -> str:
    """A panel of bars for each figure that a peer has too."""
    rows = [row for row in ROWS if any(name in PEERS for name in figures.get(row.key, {}))]
    width, height, label, longest = 450, 140, 150, 220
    shapes = []
    for index, row in enumerate(rows):
        left, top = 20 + index % 2 * width, 30 + index // 2 * height
        values = {name: figures[row.key][name] for name in [GATEWRIGHT, *PEERS] if name in figures[row.key]}
        better = "higher" if row.higher_is_better else "lower"
        shapes.append(f'<text x="{left}" y="{top}" font-weight="bold">{escape(row.title)}</text>')
        shapes.append(f'<text x="{left}" y="{top + 16}" font-size="11" fill="#57606a">{better} is better</text>')
        for place, (name, value) in enumerate(values.items()):
            y, length = top + 26 + place * 21, max(1, round(longest * value / max(1, *values.values())))
            colour = "#0969da" if name == GATEWRIGHT else "#afb8c1"
            shapes.append(f'<text x="{left}" y="{y + 12}">{name}</text>')
            shapes.append(f'<rect x="{left + label}" y="{y}" width="{length}" height="15" fill="{colour}"/>')
            shapes.append(f'<text x="{left + label + length + 6}" y="{y + 12}">{number(value)}</text>')
    box = f"0 0 {2 * width + 20} {(len(rows) + 1) // 2 * height + 15}"
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" font-family="sans-serif" font-size="13">'
    background = '<title>Gatewright beside its peers</title><rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, background, *shapes, "</svg>\n"])
