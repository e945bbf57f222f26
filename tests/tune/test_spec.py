"""Specs and cases as people write them."""

from pathlib import Path

import pytest

from specs import logged, results, tune, winner, write_spec

CLEAN = "M,Transpose A\n256,0\n32,1\n"


@pytest.fixture
def with_cases():
    write_spec("echo ms={M}{Transpose_A}", {}, cases="cases.csv")
    return lambda content: Path("cases.csv").write_bytes(
        content.encode() if isinstance(content, str) else content
    )


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").strip(),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        'My shapes,,\n\n M , Transpose A ,\n"256", 0,\n,,\n\n32 ,1 ,\n\n',
        CLEAN.lower(),
        "M,TRANSPOSE A,名称,备注,тип,имя,note,note\n256,0,a,b,c,d,e,f\n32,1,a,b,c,d,e,f\n",
    ],
)
def test_cases_as_people_save_them(with_cases, content):
    with_cases(content)
    tune()
    assert [[*list(row.values())[:2], row["Value"]] for row in results()] == [
        ["256", "0", "2560"],
        ["32", "1", "321"],
    ]


def test_a_title_in_any_script_is_a_placeholder():
    Path("cases.csv").write_text("尺寸,m,M\n4,2,3\n")
    write_spec("echo ms={尺寸}{m}{M}", {}, cases="cases.csv", constraints=["尺寸 > 1"])
    tune()
    assert winner()["Value"] == "423"


@pytest.mark.parametrize(
    ("rows", "sizes"),
    [
        ("a,512\nb,2048\nTotal,2560", "512 2048"),
        ("a,512\nb,2048\nTOTAL:,\n", "512 2048"),
        ("a,512\nb,2048\n合计,2560\nAverage,1280", "512 2048"),
        ("a,1\nb,2\nSubtotal,3\nc,8\nSubtotal,8\nGrand Total,11", "1 2 8"),
        ("a,512\nb,2048\n,Total", "512 2048"),
        ("a,1\nb,2\nc,3", "1 2 3"),
        ("max,512\nmin,512\nmean,512\nsum,1024", "512 512 512 1024"),
    ],
)
def test_rows_of_totals_are_not_tuned(rows, sizes):
    Path("cases.csv").write_text(f"Name,M\n{rows}")
    write_spec("echo ms={M}", {}, cases="cases.csv")
    message = tune().stderr
    assert [row["M"] for row in results()] == sizes.split()
    assert ("row of totals" in message) == (len(rows.splitlines()) > len(sizes.split()))


def test_a_total_that_is_in_doubt_is_named():
    write_spec("echo ms={M}", {}, cases="cases.csv")
    Path("cases.csv").write_text("Name,M\na,1\nb,2\nTotal,9\n")
    assert "line 4: it is called a total" in tune(status=1).stderr
    Path("cases.csv").write_text("Name,M\na,1\nb,2\nc,4\nYhteensä,7\n")
    assert "line 5: this row is the total" in tune().stderr


def test_bytes_stay_bytes_and_a_note_is_no_part_of_its_case():
    write_spec("echo {name} | od -An -tx1 >> log; echo ms=1", {}, cases="cases.csv")
    Path("cases.csv").write_bytes(b"name,r\xe9f\r\n\xe9,\xb4\xf3\r\n\xe8,old\r\n")
    tune()
    assert logged() == [" e9 0a"] * 3 + [" e8 0a"] * 3
    assert b"\n\xe9,\xb4\xf3,1," in Path("spec.tune/best_result.csv").read_bytes()
    Path("cases.csv").write_bytes(b"owner,name,remark\r\nme,\xe9,\r\nme,\xe8,new\r\n")
    assert "0 trials ran now" in tune().stdout and len(logged()) == 6


def test_a_list_has_the_limit_of_a_series():
    write_spec("echo ms=$x", {"x": list(range(100_001))})
    assert "at most 100000 values" in tune(status=1).stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("M,K\n1,2\n", "no column Transpose_A"),
        ("M,Transpose A\n", "no row"),
        (CLEAN + "64\n", "line 4: Transpose_A has no value"),
        (CLEAN + "64", "last line"),
        (CLEAN + "1,024,0\n", "line 4 has 3 cells"),
        (CLEAN + '"1,024",0\n', "line 4: M is '1,024'"),
        ("M;Transpose A\n1,5;0\n", "line 2: M is '1,5'"),
        ("M,M,Transpose A\n1,2,3\n", "two columns"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_cases_that_are_refused(with_cases, content, cause):
    with_cases(content)
    message = tune(status=1).stderr
    assert "cases.csv" in message and cause in message and not Path("spec.tune").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a command"),
        ("command = './app {x}'", "line 1, command: it must be a list"),
        ("command = ['a', '{tiel}']", "tiel is no parameter"),
        ("command = ['a']\n[parameters]\nx = [1, 2]", "never gets the parameter x"),
        ("command = ['{x}']\n[parameters]\nx = [1, 1]", "a value twice"),
        (
            "command = ['{x}']\n[parameters]\nx = {from = 0, to = 9, times = 2}",
            "line 3, x: a series must rise",
        ),
        ("command = ['{x}']\n[parameters]\nx = {from = 1, to = 1000000000}", "at most 100000"),
        ("command = ['{x}']\n[parameters]\nx = [1]\n[default]\nx = 2", "one of its values"),
        ("command = ['a']\n[measure]\nranks = 2", "line 3, ranks: there is no such key here"),
        ("command = ['a']\nconstraints = ['1 && 2']", "write and, or, not"),
        ("command = ['true']\n[measure]\npattern = 'ms='", "needs brackets"),
        ("command = ['true']\n[measure]\npattern = '('", "not a regular expression"),
        ("command = ['a']\n[verify]\noutput = 'c.bin'\ngolden = 'g'", "must start with {dir}"),
        ("command = ['{x}']\nprepare = ['{x}']\n[parameters]\nx = [1]", "prepare cannot use {x}"),
        ("command = ['true']\nprepare = ['sh', '-c', 'echo no data; exit 3']", "status 3: no data"),
        ("command = ['mpirun', '-n', '2', 'a']", "a key of its own"),
        ("command = ['./no-such-program']", "no-such-program"),
    ],
)
def test_bad_specs(text, cause):
    Path("spec.toml").write_text(text)
    assert cause in tune(status=1).stderr


@pytest.mark.parametrize(
    ("heading", "line"),
    [
        ("parameters", 'constraints = ["x < 2"]'),
        ("parameters", 'launcher = ["mpirun"]'),
        ("parameters", "timeout = 5"),
        ("derived", "timeout = 5"),
        ("env", "timeout = 5"),
        ("env", 'constraints = ["x < 2"]'),
    ],
)
def test_a_key_under_a_heading_is_refused(heading, line):
    tables = {"parameters": "x = [1, 2]", "derived": "", "env": ""}
    tables[heading] += f"\n{line}"
    text = "".join(f"[{name}]\n{lines}\n" for name, lines in tables.items())
    Path("spec.toml").write_text(f'command = ["true", "{{x}}"]\n{text}')
    assert "above the first [heading]" in tune(status=1).stderr


def test_a_parameter_that_is_used_may_have_the_name_of_a_key():
    write_spec("echo ms=$timeout", {"timeout": [2, 1]})
    tune()
    assert winner()["timeout"] == "1"
