"""A wrong kernel never wins in a persistent program, however fast it is."""

from pathlib import Path

import numpy
import pytest

from harness import accelkit, run
from specs import details, logged, outcomes, tune, winner, write_keys, write_persistent

# Each library makes a, whose elements differ in every process, and c. The kernel is c = 2 * a.
LIBRARIES = {
    "numpy": """
        import numpy
        a = numpy.random.default_rng().random((8, 16), "float32")
        c = numpy.empty((16, 8), "float32").T
        def double(a, c): c[...] = 2 * a
        def damage(a): a[0] += 1
        right = 2 * a.astype("float64")
    """,
    "torch": """
        import torch
        with torch.inference_mode():
            a = torch.rand(8, 16).bfloat16()
            c = torch.empty(16, 8).bfloat16().T
        double = torch.inference_mode()(lambda a, c: c.copy_(2 * a))
        damage = torch.inference_mode()(lambda a: a[0].add_(1))
        right = 2 * a.float()
    """,
    "pyopencl": """
        import numpy, pyopencl, pyopencl.array
        queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
        numbers = numpy.random.default_rng().integers(1, 99, 128, "int32")
        a = pyopencl.array.to_device(queue, numbers)
        c = pyopencl.array.empty_like(a)
        def double(a, c): c[:] = a + a
        def damage(a): a += 1
        right = 2 * a.get()
    """,
    "array": """
        import array, random
        a = array.array("d", [random.random() for _ in range(128)]); c = array.array("d", a)
        def double(a, c): c[:] = array.array("d", [2 * one for one in a])
        def damage(a): a[0] += 1
        right = array.array("d", [2 * one for one in a])
    """,
}

KERNELS = """
    def call():
        calls[x] = calls.get(x, 0) + 1
        if x != "nothing" and (x != "once" or calls[x] == 1): double(a, c)
        if x == "damage": damage(a)
        return {"right": 5, "default": 9}.get(x, 1)
    trial.score(call, output=c, %s)
"""
WANTED = {"right": "ok", "default": "ok"} | dict.fromkeys(
    ["nothing", "once", "damage"], "wrong result"
)


def write_kernels(arguments, library="numpy", **keys):
    setup = LIBRARIES[library] + "\n        calls = {}"
    write_persistent(KERNELS % arguments, {"x": list(WANTED)}, setup, **keys)


def assert_the_right_one_wins():
    tune()
    assert outcomes() == WANTED
    assert (winner()["x"], winner()["Verdict"]) == ("right", "best; verified")


@pytest.mark.parametrize("library", LIBRARIES)
def test_with_declared_inputs(library, request):
    keys = {"python": request.getfixturevalue("torch_python")} if library == "torch" else {}
    write_kernels("expected=right, inputs=[a]", library, default={"x": "default"}, **keys)
    assert_the_right_one_wins()
    assert details()["nothing"] == details()["once"] == "it wrote nothing to its output"
    assert details()["damage"] == "it changed its input (input0)"
    assert logged().count("start") == 2


@pytest.mark.parametrize("repeats", [{}, {"warmup": 0, "repeats": 1}])
@pytest.mark.parametrize("arguments", ["expected=right", ""])
def test_with_undeclared_inputs(arguments, repeats):
    write_kernels(arguments, default={"x": "default"}, measure=repeats)
    assert_the_right_one_wins()


def test_a_kernel_that_is_wrong_only_at_first_is_put_out_in_the_finals():
    body = """
        def call():
            calls.append(x)
            c[...] = 2 if x == "right" or calls.count(x) > 1 else 3
            return 5 if x == "right" else 1
        trial.score(call, output=c, expected=numpy.full(4, 2.0))
    """
    write_persistent(body, {"x": ["late", "right"]}, "import numpy; c = numpy.ones(4); calls = []")
    tune()
    assert outcomes() == {"late": "wrong result", "right": "ok"} and winner()["x"] == "right"


def test_damage_that_only_others_feel_is_found_in_the_finals():
    body = """
        def call():
            global is_transposed
            if x == "transposes" and not is_transposed:
                a[...] = a.T.copy(); is_transposed = True
            c[...] = 2 * (a.T if x == "transposes" else a)
            return {"transposes": 1, "right": 5}.get(x, 9)
        trial.score(call, output=c, expected=right)
    """
    setup = """
        import numpy
        a = numpy.arange(64.0).reshape(8, 8); c = a.copy(); right = 2 * a; is_transposed = False
    """
    write_persistent(body, {"x": ["transposes", "right", "slow"]}, setup)
    tune()
    assert outcomes() == {"transposes": "wrong result", "right": "ok", "slow": "ok"}
    assert "it damages its process" in details()["transposes"] and winner()["x"] == "right"


def test_without_a_reference_the_winner_is_unverified_but_has_written():
    write_kernels("inputs=a")
    tune()
    assert outcomes() == WANTED and winner()["Verdict"] == "best; unverified"


def test_a_golden_file_and_tolerances_apply_to_a_named_output():
    numpy.save("right.npy", numpy.arange(1.0, 9.0))
    body = """
        c, d = numpy.empty(8), numpy.empty(4, "int32")
        def call():
            c[:] = numpy.arange(1, 9) + x; d[:] = x == 0.001
            return 1 - x
        trial.score(call, output={"c": c, "d": d}, expected={"d": [0] * 4})
    """
    verify = {"output": "c", "golden": "right.npy", "atol": 0.1}
    write_persistent(body, {"x": [0, 0.001, 0.05, 0.5]}, "import numpy", verify=verify)
    tune()
    assert winner()["x"] == "0.05"
    assert details()["0.5"].startswith("c: 8 of 8") and details()["0.001"].startswith("d: 4 of 4")


def test_an_updated_array_gets_its_contents_back():
    body = "trial.measure(lambda: numpy.add(c, x, out=c), updated=c, expected=numpy.arange(8) + 1)"
    write_persistent(body, {"x": [0, 1, 2]}, "import numpy; c = numpy.arange(8.0)")
    tune()
    assert outcomes() == {"1": "ok", "0": "wrong result", "2": "wrong result"}


def test_a_returned_array_does_not_inherit_the_last_result():
    body = """
        calls = {"right": lambda: a.copy(), "same": lambda: a, "empty": lambda: numpy.empty_like(a)}
        trial.measure(calls[x], output=accelkit.RETURNED, inputs=a)
    """
    setup = "import numpy; a = numpy.arange(1.0, 65.0)"
    seeds = [{"x": "empty"}]
    write_persistent(
        body, {"x": ["right", "same", "empty"]}, setup, default={"x": "right"}, seeds=seeds
    )
    tune()
    assert outcomes() == {"right": "ok", "same": "ok", "empty": "wrong result"}


def test_an_opencl_event_gives_the_time_on_the_device():
    setup = """
        import numpy, pyopencl as cl, pyopencl.array
        context = cl.create_some_context(False)
        queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        c = cl.array.empty(queue, 64, "int32")
        source = "kernel void count(global int* c) { c[get_global_id(0)] = get_global_id(0); }"
        count = cl.Program(context, source).build().count
    """
    body = """
        trial.measure(lambda: (time.sleep(0.2), count(queue, (64,), (x,), c.data))[1],
                      output=c, expected=range(64))
    """
    write_persistent(body, {"x": [8]}, setup, {"repeats": 1, "clear_cache": True})
    assert "Device time of a call" in tune().stdout
    assert float(winner()["Device time (ms)"]) < 200 and winner()["Verdict"] == "best; verified"


@pytest.mark.parametrize(
    ("body", "keys", "message"),
    [
        ("trial.score(lambda: 1)", {"verify": {"atol": 1}}, "the program declares no output"),
        (
            "trial.score(lambda: c.fill(1) or 1, output=c)",
            {"verify": {"output": "d"}},
            "declares no output named d",
        ),
        (
            "trial.score(lambda: c[:4].fill(1) or 1, output=c)",
            {"default": {"x": 1}},
            "must be declared as updated",
        ),
        (
            "trial.score(lambda: c.fill(1) or 1 / (x - 1), output=c)",
            {"default": {"x": 1}},
            "cannot be compared with the default's, whose outcome is 'crashed': ZeroDivisionError",
        ),
    ],
)
def test_a_check_that_cannot_be_made_stops_the_tuning(body, keys, message):
    write_persistent(body, {"x": [1, 2]}, "import numpy; c = numpy.empty(8)", **keys)
    assert message in tune(status=1).stderr


C_PROGRAM = r"""
#include <accelkit/trials.h>

int main(void) {
  float a[64], c[64], right[64];
  int count[1] = {7}, right_count[1] = {8}, calls_of_once = 0;
  for (int i = 0; i < 64; ++i) a[i] = i, right[i] = 2 * i;
  accelkit_trial trial;
  memset(&trial, 0, sizeof trial);
  while (accelkit_next_trial(&trial)) {
    const char* x = accelkit_text(&trial, "x");
    if (strcmp(x, "refuse") == 0) {
      accelkit_fail(&trial, "no such tile\nand more");
      continue;
    }
    accelkit_input(&trial, "a", a, sizeof a);
    accelkit_output(&trial, "c", "fp32", c, sizeof c, right);
    accelkit_updated(&trial, "count", "int32", count, sizeof count, right_count);
    while (accelkit_next_call(&trial)) {
      count[0] += accelkit_int(&trial, "flag");
      const int writes = strcmp(x, "nothing") != 0 && (strcmp(x, "once") != 0 || !calls_of_once++);
      for (int i = 0; writes && i < 64; ++i) c[i] = accelkit_float(&trial, "factor") * a[i];
      if (strcmp(x, "damage") == 0) a[0] = 1;
      accelkit_device_time(&trial, strcmp(x, "right") == 0 ? 5 : strcmp(x, "default") == 0 ? 9 : 1);
    }
  }
  return 0;
}
"""


@pytest.mark.parametrize("compiler", [["cc", "-std=gnu99"], ["c++", "-x", "c++"]])
def test_the_c_header(compiler):
    Path("program.c").write_text(C_PROGRAM)
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsanitize=address,undefined"]
    keys = {
        "command": ["{build_dir}/program"],
        "build": [*compiler, *strict, "program.c", "-o", "{build_dir}/program"],
        "persistent": True,
    }
    write_keys(keys, {"x": [*WANTED, "refuse"], "flag": [True], "factor": [2.0]}, {"finals": 2})
    tune()
    assert outcomes() == WANTED | {"refuse": "build failed"}
    assert (winner()["x"], winner()["Device time (ms)"]) == ("right", "5")
    assert (details()["refuse"], details()["damage"]) == ("no such tile", "it changed its input a")


def test_the_printed_header_stands_alone():
    Path("accelkit").mkdir()
    Path("accelkit/trials.h").write_text(accelkit("tune", "--header").stdout)
    Path("program.c").write_text(C_PROGRAM)
    run("cc", "-I.", "program.c", "-o", "program")
    assert "persistent = true" in run("./program", status=1).stderr
