"""Specs and cases as people write them."""

from pathlib import Path

import pytest

from specs import results, tune, winner, write_spec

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
    ],
)
def test_cases_as_people_save_them(with_cases, content):
    with_cases(content)
    tune()
    assert [list(row.values())[:3] for row in results()] == [
        ["256", "0", "2560"],
        ["32", "1", "321"],
    ]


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
