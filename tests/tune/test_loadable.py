"""best.json, best.py and best.h."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from loaded import best_json, best_py, printed_by_c
from specs import tune, write_spec

FILES = ["best.json", "best.py", "best.h"]
HOSTILE = 'a"b\\ */ ??/ \'\'\' """ {0} %s\x01' + "7\né\u2028"


def typed(values):
    return {name: (type(value), value) for name, value in values.items()}


def test_values_keep_their_types():
    parameters = {
        "tile": [16, 32],
        "fast": [True],
        "word": ["true"],
        "digits": ["007"],
        "scale": [2.0],
        "least": [-(2**63)],
    }
    derived = {
        "half": "tile / 2",
        "twice": "-2 * tile",
        "wide": "tile > 16 and fast",
        "narrow": "not wide",
        "count": "1 if wide else 0",
        "name": "digits + '1'",
    }
    write_spec("echo ms=$((100 - tile))", parameters, derived=derived)
    tune()
    expected = {name: values[-1] for name, values in parameters.items()}
    expected |= {"half": 16.0, "twice": -64, "wide": True, "narrow": False}
    expected |= {"count": 1, "name": "0071"}
    (case,) = best_json()["cases"]
    assert typed(case["winner"]) == typed(best_py().winner()) == typed(expected)
    assert case["value"] == 68
    body = """
        #if SPEC_BEST_fast && !SPEC_BEST_narrow && SPEC_BEST_tile == 32 && SPEC_TUNING_COMPLETE
        printf("%s %s %g %g %d %d", SPEC_BEST_word, SPEC_BEST_name, 1 / SPEC_BEST_scale,
               1 / SPEC_BEST_half, 1-SPEC_BEST_twice, SPEC_BEST_least < 0);
        #endif
    """
    assert printed_by_c(body) == "true 0071 0.5 0.0625 65 1"


def test_a_function_gives_each_shape_its_own_winner_and_no_other():
    Path("cases.csv").write_text("M,type,note\n1,fp16,a\n2,fp16,b\n2,bf16,c\n3,fp16,d\n1,fp16,e\n")
    write_spec(
        "[ {M}{type} != 3fp16 ] && echo ms=$((1 + (x - {M}) * (x - {M})))",
        {"x": [1, 2], "mixed": [1, "a"]},
        cases="cases.csv",
        derived={"rows": "10 * M", "more": "rows + x", "y": "x + 0.5"},
        constraints=["mixed == 1"],
    )
    tune(status=1)
    best = best_py()
    assert best.winner(type="bf16", M=2) == {"x": 2, "mixed": 1, "rows": 20, "more": 22, "y": 2.5}
    assert best.winner(M=3, type="fp16") is best.winner(M=1, type="bf16") is None
    with pytest.raises(TypeError, match="has the columns"):
        best.winner(M=1)
    # What depends on the case would be wrong for another shape.
    shared = [{"x": 1, "mixed": 1, "y": 1.5}, {"x": 2, "mixed": 1, "y": 2.5}]
    assert best.CONFIGURATIONS == best_json()["configurations"] == shared
    winners = [case["winner"] and case["winner"]["more"] for case in best_json()["cases"]]
    assert winners == [11, 22, 22, None]
    body = """
        const spec_winner_t *found = spec_winner(2, "bf16");
        printf("%lld %s %g %lld %d %d %d", found->more, found->mixed, found->y,
               spec_winner(1, "fp16")->x, !spec_winner(3, "fp16"), !spec_winner(1, "bf16"),
               SPEC_TUNING_COMPLETE);
    """
    assert printed_by_c(body, "#define M 5") == "22 1 2.5 1 1 1 0"
    assert "1 case has no winner" in Path("spec.tune/best.h").read_text()


@pytest.mark.parametrize("cover", [[], ["--cover", "2"]])
def test_any_name_or_text_stays_text(cover):
    Path("cases.csv").write_bytes(b'for,v\ncaf\xe9,1.1\n"*/""\\",1.10\n')
    Path("spec.toml").write_text(
        r"""
        command = ["sh", "-c", "echo ms=1", "{for}", "{v}", "{int}"]
        cases = "cases.csv"
        constraints = ["(int == 1) == (v < 2 and for != '*/\"\\')"]
        [measure]
        pattern = 'ms=(\S+)'
        finals = 2
        [parameters]
        int = [1, 2]
        int_ = [3]
        class = ["a\"b\\ */ ??/ ''' \"\"\" {0} %s\u00017\né\u2028"]
        "größe" = [4]
        __LINE__ = [5]
        NULL = [6]
        """,
        encoding="utf-8",
    )
    tune(*cover)
    expected = {"int": 1, "int_": 3, "class": HOSTILE, "größe": 4, "__LINE__": 5, "NULL": 6}
    best = best_py()
    for find in [best.winner, *([best.choose] if cover else [])]:
        assert find(**{"for": "caf\udce9", "v": "1.1"}) == expected
        assert find(**{"for": '*/"\\', "v": "1.10"}) == expected | {"int": 2}
    first = best_json()["cases"][0]
    assert first["shape"] == {"for": {"bytes": list(b"caf\xe9")}, "v": "1.1"}
    assert first["winner"] == expected
    found = f'spec_{"choose" if cover else "winner"}("caf\\351", "1.1")'
    members = ["int__", "int_", "grxc3xb6xc3x9fe", "x__LINE__", "NULL_", "class_"]
    arguments = ", ".join(f"{found}->{member}" for member in members)
    assert printed_by_c(f'printf("%lld%lld%lld%lld%lld%s", {arguments});') == "13456" + HOSTILE


def test_the_files_say_whether_winners_are_verified():
    for verify, is_verified in [({}, False), ({"verify": {"command": ["true"]}}, True)]:
        write_spec("echo ms=$x", {"x": [1]}, **verify)
        tune("--restart")
        assert best_json()["verified"] is best_py().VERIFIED is is_verified
        assert printed_by_c('printf("%d", SPEC_TUNING_VERIFIED);') == str(int(is_verified))
        for name in FILES[1:]:
            assert ("UNVERIFIED" in Path("spec.tune", name).read_text()) is not is_verified
    assert all(Path("spec.tune/earlier-1", name).exists() for name in FILES)


@pytest.mark.parametrize("cases", ["M\n1\n", "M\n1\n2\n"])
def test_no_winner_is_made_up(cases):
    Path("cases.csv").write_text(cases)
    write_spec("exit {M}", {"x": [1, 2]}, default={"x": 1}, cases="cases.csv")
    tune(status=1)
    best = best_py()
    assert best.winner(M=1) is None and best.CONFIGURATIONS == [] and not best.VERIFIED
    with pytest.raises(LookupError):
        best.triton_configs()
    assert best_json()["cases"][0]["winner"] is None
    body = '#ifndef SPEC_BEST_x\nprintf("%d", SPEC_TUNING_COMPLETE);\n#endif'
    assert printed_by_c(body) == "0"


def test_tritons_own_arguments_stand_apart(monkeypatch):
    own = {"num_warps": 8, "num_stages": 2, "num_ctas": 1, "maxnreg": 128}
    write_spec("echo ms=$BLOCK", {"BLOCK": [64]} | {name: [value] for name, value in own.items()})
    tune()
    monkeypatch.setitem(sys.modules, "triton", None)
    best = best_py()
    recorder = SimpleNamespace(Config=lambda kwargs, **options: (kwargs, options))
    monkeypatch.setitem(sys.modules, "triton", recorder)
    assert best.triton_configs() == [({"BLOCK": 64}, own)]


def test_a_rerun_leaves_the_files_alone_even_if_the_program_reads_them():
    write_spec("cat spec.tune/best.py > /dev/null; echo ms=$x", {"x": [1, 2]})
    tune()
    before = [Path("spec.tune", name).stat().st_mtime_ns for name in FILES]
    assert "0 trials ran now" in tune().stdout
    assert [Path("spec.tune", name).stat().st_mtime_ns for name in FILES] == before


def test_a_persistent_program_was_measured_with_what_it_loads():
    Path("program.py").write_text(
        "import accelkit\n"
        "for trial in accelkit.trials():\n"
        "    open('given', 'w').write(repr(trial.parameters))\n"
        "    trial.score(lambda: 1)\n"
    )
    Path("spec.toml").write_text(
        f"""
        command = ["{sys.executable}", "program.py"]
        persistent = true
        parameters = {{ tile = [32], scale = [2.0], word = ["7"] }}
        derived = {{ half = "tile / 2", wide = "tile > 16", name = "word + '1'" }}
        """
    )
    tune()
    expected = {"tile": 32, "scale": 2.0, "word": "7", "half": 16.0, "wide": True, "name": "71"}
    assert Path("given").read_text() == repr(best_py().winner()) == repr(expected)
