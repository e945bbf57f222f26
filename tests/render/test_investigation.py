"""From a finding to its line: the page's pictures and the links between them, in Chromium."""

import itertools
import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy
import pytest

from harness import BUILD, accelkit, profile, rows, run
from hung_jobs import PROFILE, Job, wait_for
from lines import line_with
from pages import chart_data, flame_paths, page_of, plot_titled, point_at, spans_of, view_of
from sampled import profiling, script, wait_until
from scripts import MS, US, Script
from torch_job import Tensor, TorchJob, elementwise
from vendors import Kineto

DECODE = "data.py:41 (decode)"

LOADING = """
import sys, time, torch

class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 40

    def __getitem__(self, index):
        time.sleep(0.04)
        return torch.ones(4)

if __name__ == "__main__":
    method = sys.argv[1]
    loader = torch.utils.data.DataLoader(Samples(), num_workers=2, multiprocessing_context=method)
    for batch in loader:
        with torch.profiler.record_function("step"):
            batch.sum()
"""


def training(path: str = "t.json", linear_time: int = 4 * MS, first_line: int = 20) -> object:
    """Each step waits 30 ms for its data, and steps 6 and 9 also write a checkpoint."""
    job = Script()
    for step in range(10):
        with job.range(f"ProfilerStep#{step}"), job.frames("train.py(9): step"):
            job.think(30 * MS, "data.py(41): decode")
            with job.frames("Net_0", f"model.py({first_line}): forward"):
                job.op(linear_time, "Linear_0", sequence=2 * step)
                norm = ("Norm_0", f"model.py({first_line + 30}): norm")
                job.op(2 * MS, *norm, name="aten::mul", sequence=2 * step + 1)
            job.backward(6 * MS, 2 * step + 1)
            job.backward(8 * MS, 2 * step)
            job.sync()
            if step in (6, 9):
                job.think((200 if step == 6 else 150) * MS, "train.py(70): save")
    return job.write(path)


def ranks_in_step(ranks: int, steps: int, is_slow: Callable[[int, int], bool]) -> str:
    """Each step takes 10 ms, of which a rank computes for 4 or, if it is slow, for 9."""
    for rank in range(ranks):
        job = Script(rank)
        job.trace.members["distributedInfo"]["world_size"] = ranks
        for step in range(steps):
            with job.range(f"ProfilerStep#{step}"):
                own = 9 * MS if is_slow(rank, step) else 4 * MS
                job.launch(own)
                job.launch(10 * MS - own, "ncclDevKernel_AllReduce_Sum_f32_RING_LL")
                job.sync()
        job.write(f"job/rank{rank}.json")
    return "job"


def facts_of(browser) -> dict[str, str]:
    return dict(zip(browser.texts(".details dt"), browser.texts(".details dd"), strict=True))


def is_in_sight(browser, selector: str) -> bool:
    return 0 <= browser.each(selector, "getBoundingClientRect().top")[0] < 900


def test_a_finding_leads_to_its_line_in_the_flame_graph_and_the_timeline(browser) -> None:
    browser.open(page_of(training()))
    browser.click_text(".card .link", DECODE)
    assert browser.texts(".flame [aria-pressed=true]") == ["Host time by line"]
    assert browser.texts(".frames .marked")[0].startswith(DECODE + "30 ms")
    assert is_in_sight(browser, ".frames .marked")

    browser.click_text(".focus button", "Timeline")
    assert is_in_sight(browser, ".timeline canvas")
    assert facts_of(browser)["Name"] == DECODE
    start, end = view_of(browser)
    assert end - start == pytest.approx(50 * MS, rel=0.1)
    browser.press("Escape")
    assert browser.each(".focus", "offsetHeight") == [0]
    assert browser.texts(".frames .marked") == []


def test_flame_graphs_keep_forward_and_backward_apart() -> None:
    page_of(training())
    by_line, by_module = (flame_paths(f"Device time by {what}") for what in ("line", "module"))
    lines = "train.py:9 (step);model.py:20 (forward)"
    assert by_line[""] == 20 * MS
    assert by_line[f"forward;{lines}"] == 6 * MS
    assert by_line[f"backward;{lines};model.py:50 (norm)"] == 6 * MS
    assert by_module["forward;Net;Norm;aten::mul;work"] == 2 * MS
    assert by_module["backward;Net;Linear"] == 8 * MS


@pytest.mark.records
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_loaders_workers_have_a_flame_graph_of_their_own(torch_python, start: str) -> None:
    Path("job.py").write_text(LOADING)
    profile(torch_python, "job.py", start)
    page_of("cap")
    sleep = f"job.py:{line_with('time.sleep', 'job.py')} (__getitem__)"
    workers = flame_paths("DataLoader workers")
    (in_sleep,) = (time for path, time in workers.items() if path.endswith(sleep))
    # Each step's batch takes a worker at least 40 ms, though the two make a step half as long.
    assert in_sleep > 30 * MS
    assert not any(sleep in path for path in flame_paths("Host time by line"))


def test_the_flame_graph_zooms_by_mouse_and_by_keys(browser) -> None:
    browser.open(page_of(training()))

    def shares(name: str) -> list[float]:
        widths = zip(
            *(browser.each(".frames button", m) for m in ("textContent", "offsetWidth")),
            strict=True,
        )
        (whole,) = browser.each(".frames", "offsetWidth")
        return [round(width / whole, 2) for text, width in widths if text.startswith(name)]

    assert (shares("backward"), shares("forward")) == ([0.7], [0.3])
    browser.click_text(".frames button", "forward")
    assert (shares("backward"), shares("model.py:50")) == ([], [0.33])
    for key in ("ArrowUp", "Enter", "ArrowDown", "Enter"):
        browser.press(key)
    assert (shares("backward"), shares("forward")) == ([1], [])


def test_a_row_of_a_table_leads_to_the_pictures(browser) -> None:
    browser.open(page_of(training()))
    browser.click_text("td.link", "model.py:50 (norm)")
    assert browser.texts(".focus button")[:2] == ["Flame graph", "Timeline"]
    assert "Highlighted: 8 ms, 40.0%" in browser.texts(".flame .tools span")


def model() -> object:
    job = TorchJob()
    with job.module("Block", 20):
        job.run("aten::mm", "sm90_xmma_gemm", 300, Tensor(4096, 4096), Tensor(4096, 4096))
        job.run("aten::add", elementwise("AddFunctor"), 100, Tensor(1 << 20), Tensor(1 << 20))
    return job.write()


def test_a_click_on_a_kernel_shows_where_it_came_from(browser) -> None:
    browser.open(page_of(model()))
    browser.click_at(*point_at(browser, view_of(browser)[0] + 350 * US))
    facts = facts_of(browser)
    assert (facts["Class"], facts["Operator"]) == ("Elementwise", "aten::add")
    assert facts["Shapes"] == "bf16[1048576], bf16[1048576]"
    assert facts["Launched by"] == "cudaLaunchKernel, 300 us earlier"
    assert browser.texts(".stack button") == ["model.py:20 (forward)"]
    browser.press("ArrowLeft")
    assert facts_of(browser)["Class"] == "Matrix products"
    browser.click_text(".details button", "Go to its launch")
    assert facts_of(browser)["Name"] == "cudaLaunchKernel"


def test_a_kernel_has_its_grid_and_a_copy_its_size(browser) -> None:
    trace = Kineto().kernel("k", 0, 100, args={"grid": [7, 2, 1], "block": [64, 1, 1]})
    trace.work("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 100, 100, args={"bytes": 5 * 10**9})
    browser.open(page_of(trace.write("t.json")))
    browser.value("document.querySelector('.timeline canvas').focus()")
    browser.press("ArrowRight")
    assert [re.findall(r"\d+", facts_of(browser)[part]) for part in ("Grid", "Block")] == [
        ["7", "2", "1"],
        ["64", "1", "1"],
    ]
    browser.press("ArrowRight")
    assert facts_of(browser)["Size"] == "5.00 GB"


def test_a_selected_stretch_has_its_totals(browser, export) -> None:
    for name, start, end in [("a", 0, 10), ("b", 30, 40), ("b", 45, 50), ("c", 90, 100)]:
        export.kernel(name, start * MS, end * MS)
    browser.open(page_of(export))
    browser.drag(point_at(browser, 20 * MS, lane=-1), point_at(browser, 70 * MS, lane=-1))
    name, time, share, events = browser.texts(".details table:last-child td")
    assert (name, time, events) == ("b", "15 ms", "2")
    assert float(share.rstrip("%")) == pytest.approx(30, abs=0.2)
    assert view_of(browser) == [0, 100 * MS]


def test_a_slow_step_is_marked_and_leads_to_the_timeline(browser) -> None:
    browser.open(page_of(training()))
    steps = rows("steps", "t.json")
    points = {one["name"]: one["points"] for one in plot_titled("The time of each")["series"]}
    expected = [[steps[i]["Step"], steps[i]["Time (ns)"]] for i in (6, 9)]
    assert [point[:2] for point in points["Slow"]] == expected
    slow = pytest.approx([steps[6]["Start (ns)"], steps[7]["Start (ns)"]], abs=10 * MS)
    browser.click("circle[fill='var(--bad)']")
    assert view_of(browser) == slow
    browser.click_text(".timeline button", "All")
    browser.click_text(".card .bookmark", "Slowest step")
    assert view_of(browser) == slow


def test_the_critical_path_leaves_out_work_that_runs_beside_it(browser) -> None:
    job = Script()
    for step in range(6):
        with job.range(f"ProfilerStep#{step}"):
            job.launch(10 * MS, "long")
            job.launches += 1
            job.trace.call("cudaLaunchKernel", job.host, 10, job.launches)
            job.trace.kernel("beside", job.host + US, 8 * MS, job.launches, stream=8)
            job.think(US)
            job.sync()
    browser.open(page_of(job.write()))
    (timeline,) = chart_data("page.html", "timeline")
    on_device = [lane for lane in timeline["lanes"] if lane["isOnDevice"]]
    critical = [{span[2] for span in spans_of(lane, timeline, True)} for lane in on_device]
    assert critical == [{"long"}, set()]

    def opacities() -> list[int]:
        corner = browser.box(".timeline canvas")
        places = (point_at(browser, view_of(browser)[0] + 36 * MS, lane) for lane in (1, 2))
        # Chromium warns of a canvas that is read often, so this reads a copy.
        pen = (
            "const pen = new OffscreenCanvas(1280, 900).getContext('2d');"
            "pen.drawImage(document.querySelector('.timeline canvas'), 0, 0); pen"
        )
        return [
            browser.value(
                f"{{{pen}.getImageData({x - corner['x']}, {y - corner['y']}, 1, 1).data[3]}}"
            )
            for x, y in places
        ]

    assert opacities() == [255, 255]
    browser.click_text(".timeline button", "Critical path")
    assert opacities() == [255, pytest.approx(38, abs=2)]


def test_a_typical_step_and_the_slowest_keep_every_event_of_a_crowded_run(export) -> None:
    # With eight runs on the page, each has 25,000 spans.
    start = 0
    for step in range(30):
        length = 3 * MS if step == 20 else MS
        export.range(f"step {step}", start, start + length)
        for kernel in range(1000):
            export.kernel("k", start + 1000 * kernel, start + 1000 * kernel + 500)
        start += length
    others = [Kineto().kernel("k", 0, 5).write(f"other{i}.json") for i in range(7)]
    timeline = max(chart_data(page_of(export, *others), "timeline"), key=lambda t: len(t["steps"]))
    spans = list(spans_of(timeline["lanes"][0], timeline))
    assert len(spans) < 25_000 and sum(events for *_, events in spans) == 30_000
    marks = {title: (first, last) for title, first, last, _ in timeline["bookmarks"]}
    assert marks["Slowest step"] == (20 * MS, 23 * MS)
    for first, last in (marks["Typical step"], marks["Slowest step"]):
        assert [events for time, _, _, events in spans if first <= time < last] == [1] * 1000


def test_the_roofline_has_each_operator_under_its_devices_limit(browser) -> None:
    browser.open(page_of(model()))
    series = {one["name"]: one["points"] for one in plot_titled("Operators")["series"]}
    ((intensity, rate, label, _),) = series["matrix product"]
    assert (intensity, rate) == pytest.approx((4096 / 3, 2 * 4096**3 / 300e-6))
    assert label[2] == "75.0% of all operators' time, at 46% of the limit"
    (roof,) = (points for name, points in series.items() if name.startswith("bf16: 989 TFLOP/s"))
    assert roof[1][:2] == pytest.approx([989e12 / 3350e9, 989e12], rel=0.01)
    browser.click("circle[fill='var(--product)']")
    assert browser.texts(".focus b") == ["aten::mm"]


@pytest.mark.parametrize("steps", [8, 300])
def test_the_heat_map_shows_the_rank_that_the_others_wait_for(browser, steps: int) -> None:
    browser.open(page_of(ranks_in_step(3, steps, lambda rank, step: (rank, step) == (1, 5))))
    (grid,) = chart_data("page.html", "rank-grid")
    hot = [
        (rank, title)
        for rank, cells in zip(grid["ranks"], grid["cells"], strict=True)
        for (title, _), cell in zip(grid["columns"], cells, strict=True)
        if cell > 500
    ]
    assert hot == [(1, "Step 5" if steps == 8 else "Step 4 to 7")]
    browser.click(".rank-grid canvas")
    start, end = view_of(browser)
    assert end - start == pytest.approx(10 * MS, rel=0.1)


def test_diff_follows_a_moved_line_and_colours_only_what_changed(browser) -> None:
    before, after = training("a.json"), training("b.json", linear_time=22 * MS, first_line=23)
    accelkit("diff", "-o", "page.html", before, after)
    browser.open("page.html")
    (graphs,) = chart_data("page.html", "flame")
    boxes = {name: rest[-2:] for _, name, *rest in graphs[0]["nodes"]}
    assert boxes["model.py:23 (forward)"] == ["12.0 ms to 30.0 ms, +150.0%", 0.6]
    assert boxes["model.py:53 (norm)"] == ["8.00 ms to 8.00 ms, +0.0%", 0]
    browser.click_text(".frames button", "norm")
    assert not any("forward" in text for text in browser.texts(".frames button"))


@pytest.mark.parametrize("width", [1280, 1920])
def test_the_timeline_fills_the_window(browser, width: int) -> None:
    browser.open(page_of(training()), width=width)
    assert browser.box(".timeline canvas")["width"] > width - 100
    assert browser.value("document.documentElement.scrollWidth") <= width


# Machado's matrices for linear RGB give normal sight, protanopia, deuteranopia and tritanopia.
SIGHTS = [
    numpy.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]
TO_CONES = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]]
TO_OKLAB = [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]


def test_classes_of_work_stay_apart_for_colour_blind_readers() -> None:
    style = Path(page_of(model())).read_text()
    palette = style[style.index("--compute:") : style.index("--call:")]
    colours = [[*bytes.fromhex(text)] for text in re.findall(r"#(\w{6})", palette)]
    assert len(colours) == 10
    linear = ((numpy.array(colours) / 255 + 0.055) / 1.055) ** 2.4
    for sight in SIGHTS:
        seen = numpy.clip(numpy.inner(linear, sight), 0, 1)
        places = numpy.inner(numpy.cbrt(numpy.inner(seen, TO_CONES)), TO_OKLAB)
        assert min(numpy.linalg.norm(a - b) for a, b in itertools.combinations(places, 2)) > 0.06


def test_a_notebook_shows_the_page_in_a_frame_of_its_own(browser) -> None:
    page_of(training())
    code = """
import accelkit
trace = accelkit.load("t.json")
assert trace.page() == open("page.html", encoding="utf-8").read()
open("notebook.html", "w", encoding="utf-8").write(trace._repr_html_())
"""
    run(sys.executable, "-c", code, env={"PYTHONPATH": str(BUILD / "lib/python3/dist-packages")})
    browser.open("notebook.html")
    assert browser.each("iframe", "srcdoc.length") == [len(Path("page.html").read_text())]
    assert browser.each("iframe", "contentDocument") == [None]


@pytest.mark.records
def test_a_death_stands_at_the_top_and_is_told_once(browser) -> None:
    profile(
        sys.executable,
        "-c",
        "import os, pyopencl; pyopencl.get_platforms(); os.abort()",
        status=None,
    )
    browser.open(page_of("cap"))
    assert browser.texts(".alert h3") == ["The job did not end well"]
    first = browser.texts(".alert p")[0]
    assert "signal 6" in first and browser.texts("p").count(first) == 1
    assert browser.each(".alert", "offsetTop") == [min(browser.each("main > *", "offsetTop"))]


@pytest.mark.records
def test_a_hang_stands_at_the_top(browser) -> None:
    job = script(
        """
        from opencl import Device
        device = Device("kernel void quick(global int* flag) { flag[0] = 1; }")
        device.launch("quick", 1, device.buffer(64), group=(1,))
        device.finish()
        time.sleep(600)
        """
    )

    def latest_page() -> str:
        arguments = ("-o", "page.html", "--force-overwrite", "cap")
        is_made = accelkit("report", *arguments, status=None).returncode == 0
        return Path("page.html").read_text() if is_made else ""

    with Job(*PROFILE, "--", *job):
        wait_for(latest_page, lambda page: re.search(r'class="alert".*job\.py', page))
    browser.open("page.html")
    assert browser.texts(".alert h3") == ["The job hung"]
    assert browser.texts(".alert p")[0].startswith("No progress for")


@pytest.mark.records
def test_tensors_are_drawn_by_line_beside_the_machines_counters(browser, torch_python) -> None:
    _, *job = script(
        """
        import torch
        kept = [torch.ones(1 << 22)]
        while going():
            kept.append(torch.ones(1 << 12))
            time.sleep(0.02)
        """
    )
    with profiling(torch_python, *job):
        wait_until("count(distinct start) > 2", "line = 8", "held_memory")
    browser.open(page_of("cap"))
    areas = {one["name"]: one["points"] for one in plot_titled("Tensors by")["series"]}
    assert max(y for _, y, _ in areas["job.py:6 (<module>)"]) == 4 << 22
    assert max(y for _, y, _ in areas["job.py:8 (<module>)"]) > 4 << 22
    (resident,) = plot_titled("resident memory")["series"]
    assert max(y for _, y, _ in resident["points"]) > 4 << 22


def test_a_finding_leads_to_its_rank_among_many(browser) -> None:
    browser.open(page_of(ranks_in_step(40, 6, lambda rank, step: rank == 23)))
    browser.click_text(".card .link", "rank 23")
    corner = browser.box(".timeline canvas")
    browser.mouse("mouseMoved", corner["x"] + 20, corner["y"] + 50)
    assert browser.texts(".tip") == ["Rank 23"]
