"""Steps that no range marks are whole turns of the program's loop."""

import json
import sys
from pathlib import Path

import pytest

from harness import accelkit, sql_rows
from scripts import MS, Script

COPYING = """
import sys
import numpy, pyopencl as cl
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 64)
source = "kernel void add(global int* x) { x[0] += 1; }"
add = cl.Program(queue.context, source).build().add
value = numpy.zeros(1, numpy.int32)
for step in range(int(sys.argv[1])):
    for i in range(50):
        cl.enqueue_copy(queue, buffer, value)
        cl.enqueue_copy(queue, value, buffer)
    add(queue, (1,), None, buffer)
    queue.finish()
    add(queue, (1,), None, buffer)
    queue.flush()
    queue.finish()
"""


def loop(body: str, turns: int = 8) -> Path:
    """Each letter of the body is a line that launches a kernel, a millisecond after the last."""
    job = Script()
    for letter in "s" + body * turns:
        job.think(1 * MS)
        job.op(MS // 2, f"job.py({ord(letter)}): main")
    return Path(job.write())


def work_by_step(*arguments: object, kind: str = "kernel") -> list[int]:
    sql = f"select count(*) from work where kind = '{kind}' and step is not null group by step"
    return [count for (count,) in sql_rows(sql, *arguments)]


@pytest.mark.parametrize(
    "body", ["abc", "ababababcd", "cdabababab", "cababababd", "abacd", "aaacd"]
)
def test_each_step_holds_the_whole_body_wherever_its_inner_loop_is(body: str) -> None:
    assert work_by_step(loop(body)) == [len(body)] * 8


@pytest.mark.parametrize("start", range(12, 22))
def test_a_turn_that_a_filter_cuts_is_no_step(start: int) -> None:
    window = f"{start}.5ms/{start + 73}.5ms"
    counts = work_by_step(loop("ababababcd", 12), "--filter-time", window)
    assert len(counts) >= 6 and set(counts) == {10}


@pytest.mark.records
def test_the_copies_of_a_step_do_not_follow_the_length_of_the_run() -> None:
    Path("job.py").write_text(COPYING)
    for steps in (6, 12):
        accelkit("profile", "-q", "-o", steps, "--", sys.executable, "job.py", steps)
        assert work_by_step(steps, kind="copy") == [100] * steps
    rows = json.loads(accelkit("diff", "-f", "json", 6, 12).stdout)
    (copied,) = (row for row in rows if "copied" in row["Name"])
    assert (copied["Count Before"], copied["Count After"]) == (400, 400)
