"""Tables that were opened and saved again."""

import csv
from pathlib import Path

import pytest

from harness import accelkit, table
from vendors import BOOT, EPOCH, Kernel, ascend_rows, write_csv, write_text

DURATIONS = [53_741, 1_234_567, 6_540, 120_000, 7, 9, 11, 13]
KERNELS = [Kernel(f"k<{i}, int>", EPOCH + i * 2_000_001, d) for i, d in enumerate(DURATIONS)]
EXPECTED = [(k.start - EPOCH, k.duration, k.name) for k in KERNELS]
START, DURATION = 4, 5


def work(path):
    return table("work_list", ["Start (ns)", "Duration (ns)", "Name"], path)


def error_for(path):
    return accelkit("report", path, status=1).stderr


def changed(change, columns=(START, DURATION)):
    titles, *rows = ascend_rows(KERNELS)
    return [titles] + [
        [change(cell.strip()) if i in columns else cell for i, cell in enumerate(row)]
        for row in rows
    ]


def grouped(cell, thousands, decimal):
    whole, fraction = cell.split(".")
    return f"{int(whole):,}".replace(",", thousands) + decimal + fraction


ROWS = ascend_rows(KERNELS)
SAME = {
    "as written": (ROWS, {}),
    "quoted": (ROWS, {"quoting": csv.QUOTE_ALL, "lineterminator": "\n"}),
    "tabs": (ROWS, {"delimiter": "\t"}),
    "old Mac": (ROWS, {"lineterminator": "\r"}),
    "byte-order mark": ([["\ufeffDevice_id", *ROWS[0][1:]], *ROWS[1:]], {}),
    "title": ([["sep=,"], ["Run 7"], [], *ROWS], {}),
    "empty rows and columns": ([[*row, "", ""] for row in [*ROWS[:3], [""] * 8, *ROWS[3:]]], {}),
    "sorted and rearranged": ([row[::-1] for row in [ROWS[0], *ROWS[:0:-1]]], {}),
    "retyped titles": ([[f" {t.upper().replace('(', ' (')}" for t in ROWS[0]], *ROWS[1:]], {}),
    "repeated titles": ([*ROWS[:4], ROWS[0], *ROWS[4:]], {}),
    "decimal commas": (changed(lambda cell: cell.replace(".", ",")), {"delimiter": ";"}),
    "thousands": (changed(lambda cell: grouped(cell, ",", ".")), {}),
    "German": (changed(lambda cell: grouped(cell, ".", ",")), {"delimiter": ";"}),
    "French": (changed(lambda cell: grouped(cell, "\u202f", ",")), {"delimiter": ";"}),
    "exact exponents": (changed(lambda cell: f"{float(cell):.6E}", [DURATION]), {}),
}


@pytest.mark.parametrize("name", SAME)
def test_reads_the_same(name):
    rows, dialect = SAME[name]
    assert work(write_csv("t.csv", rows, **dialect)) == EXPECTED


REFUSED = {
    "a spreadsheet has rounded": changed(lambda cell: f"{float(cell):.5E}", [START]),
    "rounded to 15 digits": changed(lambda cell: cell[:15] + "0", [START]),
    "line 2: Task Duration(us) is '53,741', where the comma may": changed(
        lambda cell: cell.replace(".", ","), [DURATION]
    ),
    "line 4: Task Duration(us) is 'Jun-54', which is not a number": changed(
        lambda cell: "Jun-54" if cell == "6.540" else cell
    ),
    "another decimal mark": changed(lambda cell: "6,540" if cell == "6.540" else cell),
    "line 10: Op Name is '', as in a row of totals": [*ROWS, ["", "", "", "", 1, 2]],
    "line 10 has 9 cells under 8 titles": [*ROWS, [*ROWS[1], "more"]],
    "lacks a column": [row[:DURATION] for row in ROWS],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_names_the_cause(cause):
    assert cause in error_for(write_csv("t.csv", REFUSED[cause]))


def test_whole_numbers_with_marks():
    start = BOOT // 10
    rows = [("k", f"{start + i:,}", f"{start + i + 5}.0") for i in range(8)]
    path = write_csv("t.csv", [("Kernel_Name", "Start_Timestamp", "End_Timestamp"), *rows])
    assert work(path) == [(i, 5, "k") for i in range(8)]


def test_other_ways_to_save():
    Path("t.txt").write_bytes(write_csv("t.csv", ROWS).read_text().encode("utf-16"))
    assert "UTF-16" in error_for("t.txt")
    Path("t.xlsx").write_bytes(b"PK\x03\x04" + bytes(99))
    assert "workbook" in error_for("t.xlsx")


def test_a_table_cut_short():
    text = write_csv("t.csv", ROWS).read_text()
    path = write_text("t.csv.gz", text[: text.index("1234.567") + 2])
    assert work(path) == EXPECTED[:1]
    assert "cut short" in accelkit("report", path).stderr


def test_a_row_has_a_limit():
    path = write_text("t.csv", write_csv("t.csv", ROWS).read_text() + '"' + "x" * (17 << 20))
    assert "limit of 16 MB, at line 10" in error_for(path)
