"""Makes pages, reads the data of their pictures, and points at their timelines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from browser import Browser
from harness import accelkit

HOSTILE = "</script><img onerror=\"document.title='run'\" src=x><!--<script>&amp;'"
CANVAS_LEFT, RULER, LANE = 190, 24, 20


def page_of(*arguments: object) -> str:
    accelkit("report", "-o", "page.html", "--force-overwrite", *arguments)
    return "page.html"


def chart_data(path: str, kind: str) -> list[Any]:
    pattern = rf'<figure class="{kind}[^"]*">.*?json">(.*?)</script>'
    return [json.loads(text) for text in re.findall(pattern, Path(path).read_text())]


def plot_titled(start: str) -> Any:
    (plot,) = (one for one in chart_data("page.html", "plot") if one["title"].startswith(start))
    return plot


def spans_of(lane: Any, timeline: Any, critical_only: bool = False) -> Iterator[tuple[Any, ...]]:
    """Yields each span's start, end, name and number of events."""
    time, numbers = 0, iter(lane["spans"])
    for gap, length, subject, crowd, _delay in zip(*[numbers] * 5, strict=True):
        time += gap + length
        name = timeline["names"][timeline["subjects"][subject // 2][0]]
        if subject % 2 or not critical_only:
            yield time - length, time, name, crowd // 101 or 1


def view_of(browser: Browser) -> list[int]:
    (text,) = browser.texts(".timeline code")
    return [int(number) for number in text.split()[1].split("/")]


def point_at(browser: Browser, time: float, lane: float = 0) -> tuple[float, float]:
    """If the job has steps, they are lane 0. The ruler is lane -1."""
    box, (start, end) = browser.box(".timeline canvas"), view_of(browser)
    x = box["x"] + CANVAS_LEFT + (time - start) / (end - start) * (box["width"] - CANVAS_LEFT)
    y = box["y"] + RULER + (lane + 0.5) * LANE
    browser.mouse("mouseMoved", x, y)
    return x, y


def flame_paths(title: str) -> dict[str, int]:
    (graphs,) = chart_data("page.html", "flame")
    (nodes,) = (graph["nodes"] for graph in graphs if graph["title"] == title)
    path: list[str] = []
    widths = {}
    for depth, name, _tone, width, *_ in nodes:
        path[depth:] = [name]
        widths[";".join(path[1:])] = width
    return widths
