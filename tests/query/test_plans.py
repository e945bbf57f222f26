"""Filters, sorts and indexes give what SQLite gives on ordinary tables of the same rows."""

import json
import random
import sqlite3

import pytest

from exports import Export
from harness import accelkit
from vendors import Kineto

NAMES = ["gemm", "Gemm", "relu", "é", "10", "a_long_name_for_a_kernel"]

ORDERED = [
    "select name, count(*), sum(duration) from work group by name",
    "select kind, bytes, rank, count(*) from work group by kind, bytes, rank",
    "select name, start from work order by name desc, start",
    "select bytes, start from work order by bytes desc, start desc limit 70",
    "select operator, duration from work where duration > 40 order by operator, duration",
    "select name, start from work where rank in (1, 0) order by name, start",
    "select name from work order by name collate nocase, name",
    "select bytes from work order by bytes nulls last",
    "select min(start), max(name) from work",
]
UNORDERED = [
    "select distinct name, stream from work",
    "select start from work where start > 2000.5 and start <= '9000' and duration < 1e30",
    "select start from work where duration >= 30 and duration < 'text' and duration > -1e30",
    "select start from work where duration = 30.0 or name = 'relu' or bytes is null",
    "select start from work where duration = 30.5 or bytes = null or name = 'absent'",
    "select start from work where name = 10",
    "select start from work where duration > 29.5 and duration < 31.5 or duration <= 1.5",
    "select start from work where duration > 30 and duration < 33 and duration is not 31",
    "select start from work where duration >= 57.5 and duration < 9223372036854775807",
    "select start from work where duration > 'text' or duration > 9223372036854775807",
    "select start from work where duration in (30, '30', 30.0, 31.5, 'x', null, x'3330')",
    "select start from work where duration in (select name from kernels)",
    "select start from work where (duration, stream) > (57, 1)",
    "select a.start, b.start from copies a join work b using (device, stream, duration)",
    "select a.start, b.start from copies a join work b on b.device = a.stream and b.id = a.id",
    "select a.start, b.start from copies a right join kernels b on a.duration = b.duration + 55",
    "select start from work where name = 'GEMM' collate nocase",
    "select start from work where name like 'g_m%' and name glob 'G*'",
    "select start from work where name > 'h' and operator is not null",
    "select start from work where operator like '%'",
    "select start from work where kind = 'copy' or kind = 'fill'",
    "select start from work where duration in (1, 2, 3, 5, 8, 13, 21, 34, 55)",
    "select (select count(*) from work where kind = 'copy'), count(*) from work",
    "select k.start, c.start from kernels k join calls c using (rank, pid, correlation)",
    "select a.start, b.start from copies a join work b on a.operator is b.operator",
    "select a.start, b.start from copies a join kernels b on a.duration = b.name",
    "select a.start, b.start from copies a left join work b on b.bytes < a.duration - 40",
    """select r.name, c.name, count(*) from ranges r join calls c
       on c.rank = r.rank and c.start between r.start and r.end group by r.name, c.name""",
    """select c.start, r.start from calls c left join ranges r
       on r.start <= c.start and r.end > c.start and r.name like '%mm'""",
    """select start, (select min(b.start) from work b where b.name = a.name and b.start > a.start),
       (select b.start from work b where b.start < a.start order by b.start desc limit 1)
       from work a""",
    """select start, (select b.name from work b where b.stream = a.stream
       order by b.name desc limit 1) from work a""",
    """select start, lag(start) over (partition by rank, stream order by start) from work""",
    "select count(*) from copies, ranges",
]


def rows_of(sql, path, memory="256MB"):
    text = accelkit("query", "-f", "json", sql, path, env={"ACCELKIT_MEMORY": memory}).stdout
    return [tuple(row.values()) for row in json.loads(text)]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    choose = random.Random(1)
    for rank in range(2):
        trace = Kineto(rank)
        for i in range(1, 300):
            start = 100 * i + rank
            if i % 3:
                trace.operator(
                    choose.choice(["aten::mm", "aten::add"]), start, choose.randrange(900)
                )
            trace.call(choose.choice(["cudaLaunchKernel", "cudaMemcpy"]), start + 2, 5, i)
            work = (
                start + choose.randrange(40) * 100,
                choose.randrange(60),
                i,
                choose.randrange(3),
            )
            if i % 5:
                trace.kernel(choose.choice(NAMES), *work)
            else:
                trace.work("gpu_memcpy", "Memcpy HtoD", *work, {"bytes": choose.randrange(20)})
        trace.write(folder / f"{rank}.json")

    plain = sqlite3.connect(":memory:")
    schema = json.loads(accelkit("query", "--schema", "-f", "json").stdout)
    for name in ("work", "kernels", "copies", "calls", "ranges"):
        types = {c["Column"]: c["Type"].split(",")[0] for c in schema if c["Table"] == name}
        plain.execute(f"create table {name} ({', '.join(map(' '.join, types.items()))})")
        rows = rows_of(f"select {', '.join(types)} from {name}", folder)
        plain.executemany(f"insert into {name} values ({', '.join('?' * len(types))})", rows)
    return folder, plain


@pytest.mark.parametrize("memory", ["256MB", "32kB"])
def test_queries_agree_with_ordinary_tables(job, memory):
    folder, plain = job
    for sql in ORDERED:
        assert rows_of(sql, folder, memory) == plain.execute(sql).fetchall(), sql
    for sql in UNORDERED:
        expected = sorted(plain.execute(sql), key=repr)
        assert sorted(rows_of(sql, folder, memory), key=repr) == expected, sql


def test_a_sort_by_plain_columns_needs_no_sorter_of_sqlites():
    Export("t.sqlite").kernel("scale", 0, 10)
    sql = "explain query plan select count(*) from work group by "
    assert "B-TREE" not in str(rows_of(sql + "name, rank", "t.sqlite"))
    assert "B-TREE" in str(rows_of(sql + "length(name)", "t.sqlite"))
