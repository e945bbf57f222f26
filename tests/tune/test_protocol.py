"""Any language can speak the protocol, and a program that breaks it is shown what it sent."""

import pytest

from specs import logged, tune, winner, write_keys

GOOD = {"hello": "hello 1", "trial": "ready", "run": "values score $x", "save": "saved"}


def write_shell(answers=(), measure=(), **keys):
    answers = GOOD | dict(answers)
    hello = answers.pop("hello")
    branches = " ".join(f'{key}) echo "{text}" >&3 ;;' for key, text in answers.items())
    script = f"""
        exec < $ACCELKIT_REQUESTS 3> $ACCELKIT_ANSWERS
        echo "{hello}" >&3
        while read -r request name type value; do
            echo $request $name >> log
            [ "$request $name" = "parameter x" ] && x=$value
            [ "$name" = clear_cache ] && echo bytes $value >> log
            case $request in {branches} esac
        done
    """
    keys = {"command": ["sh", "-c", script], "persistent": True} | keys
    write_keys(keys, {"x": [4]}, {"finals": 2} | dict(measure))


def test_the_requests_of_one_trial():
    write_shell(measure={"repeats": 2})
    tune()
    settings = [f"setting {name}" for name in ("dir", "build_dir", "rank", "ranks", "clear_cache")]
    requests = [line.split(" /")[0] for line in logged()]
    calls = ["trial", "run 1", "run 1", "run 1", "save", "end"]
    assert requests[:13] == ["parameter x", *settings, "bytes 0", *calls]
    assert winner()["Score"] == "4"


def test_clearing_the_cache_is_a_setting():
    write_shell(measure={"clear_cache": True})
    tune()
    assert min(int(line[6:]) for line in logged() if line.startswith("bytes")) >= 64 << 20


def test_a_short_call_is_repeated_within_a_run():
    write_shell({"run": "values host$(while [ $((name -= 1)) -ge 0 ]; do printf ' 0.25'; done)"})
    tune()
    calls = [int(line[4:]) for line in logged() if line.startswith("run")]
    assert 1 < max(calls[:5]) <= 8 and max(calls) <= 25
    assert winner()["Host time (ms)"] == "0.25"


@pytest.mark.parametrize(
    ("request_", "answer", "shown"),
    [
        ("hello", "hello 2", "hello 2"),
        ("trial", "\x1b[31mok", r"\x1b[31mok"),
        ("trial", "ready\nready", "ready"),
        ("run", "values host 1 2", "values host 1 2"),
        ("run", "values cpu 1", "values cpu 1"),
        ("run", "values host 1,5", "values host 1,5"),
        ("run", "", ""),
        ("run", r"values host 1\\c", "values host 1"),
        ("run", "$(head -c 200000 /dev/zero | tr -c x x)", "x" * 100),
        ("save", "saved c", "saved c"),
        ("save", "saved ../c fp32", "saved ../c fp32"),
        ("save", "saved c real", "saved c real"),
    ],
)
def test_a_wrong_answer_is_shown(request_, answer, shown):
    write_shell({request_: answer}, timeout=2)
    assert f"the program broke the protocol: it sent '{shown}" in tune(status=1).stderr


def test_a_wrong_answer_is_shown_under_a_launcher(two_ranks):
    write_shell({"trial": "done"}, **two_ranks)
    assert "it sent 'done', where tune expects 'ready'" in tune(status=1).stderr


def test_an_output_that_was_not_saved():
    write_shell({"save": "saved c fp32"})
    assert "it did not save" in tune(status=1).stderr


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"command": ["echo", "ms=3"]},
            "did not ask for trials, as accelkit.trials() does: it exited with status 0: ms=3",
        ),
        ({"command": ["./absent"]}, "./absent"),
        ({"launcher": ["false"]}, "the launcher exited with status 1"),
        ({"derived": {"text": r"'a\nb'"}, "builders": 2, "ranks": 2}, "cannot go with ranks"),
    ],
)
def test_a_program_that_cannot_take_part(keys, message):
    write_shell(**keys)
    assert message in tune(status=1).stderr
