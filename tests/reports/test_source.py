"""Time by line and module, and the overview's step, on traces with stacks."""

import pytest

from harness import accelkit, overview, table
from scripts import MS, US, Script

NORM = "transformers/models/llama/modeling_llama.py(60): forward"
PASSES = ["Forward (ns)", "Backward (ns)"]


def training(steps=1, has_device=True):
    script = Script(has_device=has_device)
    for step in range(steps):
        with script.range(f"ProfilerStep#{step}"), script.frames("train.py(9): step"):
            with script.range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"):
                script.think(1 * MS)
            with script.frames("Net_0", "model.py(20): forward"):
                script.op(3 * MS, "Linear_0", sequence=3 * step)
                script.op(5 * MS, "Linear_1", sequence=3 * step + 1)
                script.op(7 * MS, "Norm_0", NORM, name="aten::mul", sequence=3 * step + 2)
            for offset, time in [(2, 14), (1, 10), (0, 6)]:
                script.backward(time * MS, 3 * step + offset)
            with script.range("Optimizer.step#SGD.step"):
                script.op(2 * MS, name="aten::_foreach_add_")
            if has_device:
                script.sync()
    return script.write()


def in_ms(rows):
    return [(*row[:-2], round(row[-2] / MS), round(row[-1] / MS)) for row in rows]


@pytest.mark.parametrize("has_device", [True, False])
def test_backward_work_goes_to_the_forward_line(has_device):
    columns = ["File", "Line", "Function", "Library Line", *PASSES]
    assert in_ms(table("lines", columns, training(has_device=has_device))) == [
        ("model.py", 20, "forward", None, 8, 16),
        (
            "model.py",
            20,
            "forward",
            "transformers/models/llama/modeling_llama.py:60 (forward)",
            7,
            14,
        ),
        ("train.py", 9, "step", None, 2, 0),
    ]


def test_time_goes_to_the_innermost_module():
    assert in_ms(table("modules", ["Module", "Class", *PASSES], training())) == [
        ("Norm_0", "Norm", 7, 14),
        ("Linear_1", "Linear", 5, 10),
        ("Linear_0", "Linear", 3, 6),
        ("(outside any module)", None, 2, 0),
    ]


def test_the_tree_joins_the_modules_of_a_class():
    assert in_ms(
        table("module_tree", ["Class", "Modules", "Total (ns)", "Self (ns)"], training())
    ) == [
        ("Net", 1, 45, 0),
        ("  Linear", 2, 24, 24),
        ("  Norm", 1, 21, 21),
        ("(outside any module)", None, 2, 2),
    ]


def test_a_filter_keeps_the_line_of_backward_work_whose_forward_it_drops():
    rows = table("modules", ["Module", *PASSES], "--filter-time=20ms/25ms", training())
    assert rows == [("Norm_0", 0, 14 * MS)]


def test_a_trace_without_stacks_says_how_to_get_them(export):
    export.kernel("k", 0, 10)
    assert table("lines", ["File", "Function", "Total (ns)"], export) == [(None, "(not known)", 10)]
    assert "with_stack=True" in accelkit("report", "-r", "lines", export).stderr


def test_the_overview_begins_with_the_step():
    trace = training(steps=12)
    first, second = accelkit("report", trace).stdout.splitlines()[:2]
    assert (
        first
        == "A step takes 48.0 ms (median of 12; 80% take 48.0 ms to 48.0 ms; slowest 48.0 ms)."
    )
    assert second.startswith("The device is busy for 98% of it")
    phases = {row["An average step"]: row for row in overview("phases", trace)}
    assert {name: row["Device (ns)"] // MS for name, row in phases.items()} == {
        "data": 0,
        "forward": 15,
        "backward": 30,
        "optimizer": 2,
        "the rest": 0,
    }
    assert phases["data"]["Host (ns)"] == pytest.approx(1 * MS, abs=US)
    (headline,) = overview("headline", trace)
    host = sum(row["Host (ns)"] for row in phases.values())
    assert host == pytest.approx(headline["Median Step (ns)"], abs=US)
    assert overview("lines", trace)[0]["Time (ns)"] == 24 * MS


def test_the_step_replaces_the_runs_tables_only_on_the_screen():
    trace = training(steps=12)
    screen = accelkit("report", trace).stdout
    assert "Top ranges" not in screen and len(screen.splitlines()) <= 45
    assert "Top ranges" in accelkit("report", "-f", "markdown", trace).stdout


def loading_a_model(script):
    for _ in range(30):
        script.op(2 * MS, "transformers/modeling_utils.py(5): load", name="aten::copy_")
        script.sync()


def calling_a_model(script):
    with script.frames("Net_0", "model.py(20): forward"):
        for layer in range(4):
            script.op(1 * MS, f"Linear_{layer}")


def generating(script):
    with script.frames("transformers/generation/utils.py(9): generate"):
        calling_a_model(script)
        script.op(1 * MS, name="aten::argmax")


def multiplying(script):
    script.op(3 * MS, "run.py(3): first")
    script.op(2 * MS, "run.py(6): second")


@pytest.mark.parametrize(
    ("body", "start", "name"),
    [
        (calling_a_model, "A batch takes 4.0", "Net"),
        (generating, "A token takes 5.0", "Net"),
        (multiplying, "A step takes 5.0", "run.py:3 (first)"),
    ],
)
def test_steps_without_an_optimizer_leave_loading_out(body, start, name):
    script = Script()
    with script.frames("run.py(1): main"):
        loading_a_model(script)
        for _ in range(20):
            body(script)
            script.sync()
    trace = script.write()
    assert accelkit("report", trace).stdout.startswith(start)
    assert table("steps", ["Range"], trace) == [(name,)] * 20


def looping(extra, has_device=True, steps=32):
    script = Script(has_device=has_device)
    for step in range(steps):
        with script.range(f"ProfilerStep#{step}"), script.frames("train.py(9): step"):
            script.op(30 * MS)
            script.host = max(script.host, script.device)
            extra(script, step)
    return script.write()


def findings(trace):
    return {rule: rest for rule, *rest in table("findings", ["Rule", "Where", "Advice"], trace)}


@pytest.mark.parametrize("has_device", [True, False])
def test_slow_steps_get_their_period_and_line(has_device):
    def save(script, step):
        if step % 8 == 7:
            script.think(200 * MS, "train.py(40): checkpoint", "torch/serialization.py(1): save")

    found = findings(looping(save, has_device))
    where, advice = found["slow-steps"]
    assert where == "steps 7, 15, 23 and 1 more (one in every 8), at train.py:40 (checkpoint)"
    assert advice.startswith("Save less often")
    assert "slow-python" not in found


def test_steps_that_merely_vary_are_not_slow():
    def longer_input(script, step):
        script.op(step * 37 % 11 * 10 * MS)
        script.sync()

    assert "slow-steps" not in findings(looping(longer_input))


def test_a_prompt_does_not_make_its_token_slow():
    script = Script()
    for token in range(40):
        generating(script)
        if token % 10 == 9:
            script.op(100 * MS, "Encoder_0")
        script.sync()
    assert "slow-steps" not in findings(script.write())


@pytest.mark.parametrize(("has_device", "rule"), [(True, "gpu_time_util"), (False, "slow-python")])
def test_slow_python_gets_its_line_and_a_healthy_twin_gets_nothing(has_device, rule):
    def preparing(time):
        return lambda script, _: script.think(time, "data.py(41): decode", "PIL/Image.py(7): open")

    where, _ = findings(looping(preparing(20 * MS), has_device))[rule]
    assert where.endswith("PIL/Image.py:7 (open), called from data.py:41 (decode)")
    assert findings(looping(preparing(MS // 2), has_device)) == {}


BACKWARD = [
    "train.py(11): step",
    "torch/_tensor.py(6): backward",
    "torch/autograd/graph.py(8): run",
]
UPDATE = ["train.py(12): step", "torch/optim/optimizer.py(5): wrapper"]


@pytest.mark.parametrize(
    ("frames", "place", "advice"),
    [
        (BACKWARD, None, None),
        ([*BACKWARD, "hooks.py(3): clip"], "hooks.py:3 (clip)", "Do that work once"),
        ([*UPDATE, "torch/optim/adam.py(7): _single_tensor_adam"], "train.py:12", "fused=True"),
        ([*UPDATE, "torch/optim/sgd.py(7): _multi_tensor_sgd"], "train.py:12", "fused=True"),
        ([*UPDATE, "torch/optim/adam.py(9): _fused_adam"], None, None),
        ([*UPDATE, "lion.py(20): step"], "lion.py:20 (step)", "with tensor operations"),
    ],
)
def test_pytorchs_own_work_is_never_sent_out_of_the_loop(frames, place, advice):
    found = findings(looping(lambda script, _: script.think(20 * MS, *frames), has_device=False))
    if place is None:
        assert found == {}
    else:
        assert place in found["slow-python"][0] and advice in found["slow-python"][1]


@pytest.mark.parametrize(
    ("frames", "place"),
    [
        (["train.py(14): log"], "rank 1, at train.py:14 (log)"),
        (BACKWARD, "rank 1"),
        (UPDATE, "rank 1"),
    ],
)
def test_a_straggler_gets_only_a_line_that_it_can_do_without(frames, place):
    for rank in range(2):
        script = Script(rank, has_device=False)
        for step in range(10):
            with script.range(f"ProfilerStep#{step}"):
                script.op(10 * MS, "train.py(9): step")
                script.think(rank * 20 * MS, *frames)
                with script.range("gloo:all_reduce"):
                    script.think((21 - rank * 20) * MS)
        script.write(f"job/rank{rank}.json")
    assert findings("job")["straggler"][0] == place


def test_lines_in_a_library_are_listed_after_their_common_caller():
    def preparing(script, _):
        with script.frames("transformers/pipelines/base.py(5): preprocess"):
            script.think(12 * MS, "PIL/Image.py(7): resize")
            script.think(8 * MS, "PIL/Image.py(9): convert")

    where, _ = findings(looping(preparing))["gpu_time_util"]
    assert where.endswith(
        "transformers/pipelines/base.py:5 (preprocess), called from train.py:9 (step); inside it, "
        "PIL/Image.py:7 (resize) for 384 ms and PIL/Image.py:9 (convert) for 256 ms"
    )


def test_a_sync_gets_the_line_that_waits_and_not_the_one_that_launches():
    script = Script()
    for step in range(10):
        with script.range(f"ProfilerStep#{step}"):
            script.op(10 * MS, "model.py(20): forward")
            script.sync("train.py(33): log")
            script.think(4 * MS, "data.py(41): decode")
    ((where, evidence),) = table("findings", ["Where", "Evidence"], script.write())
    assert evidence.endswith("It then waited 40.0 ms for data.py:41 (decode).")
    assert where == "cudaStreamSynchronize, at train.py:33 (log)"


def test_diff_gives_a_token_its_share_of_the_prompt_and_leaves_the_first_prompt_out():
    def chatting(path, token_time):
        script = Script()
        for prompt_time in (900 * MS, 100 * MS, 100 * MS):
            with script.frames("transformers/generation/utils.py(9): generate"):
                script.op(prompt_time, name="aten::embedding")
                for _ in range(10):
                    script.op(token_time, "Net_0")
                    script.op(0, "transformers/sampling.py(3): pick", name="aten::argmax")
                    script.sync()
        return script.write(path)

    text = accelkit("diff", chatting("a.json", 10 * MS), chatting("b.json", 30 * MS)).stdout
    assert text.startswith("A token ('Net') took 20.0 ms before and 40.0 ms after")


def test_prompts_of_many_lengths_are_no_sign_of_a_missing_cache():
    def run_model(script, function, rows):
        shapes = {"Input Dims": [[rows, 512], [512, 512]], "Input type": ["float"] * 2}
        with (
            script.frames(f"run.py(5): {function}", "Net_0"),
            script.span("cpu_op", "aten::mm", shapes),
        ):
            script.launch(rows * 100 * US)
        script.op(0, "transformers/sampling.py(3): pick", name="aten::argmax")
        script.sync()

    script = Script()
    for prompt in range(1, 20):
        with script.frames("transformers/generation/utils.py(9): generate"):
            run_model(script, "prefill", 10 * prompt)
            for _ in range(9):
                run_model(script, "decode", 1)
    text = accelkit("report", script.write()).stdout
    assert text.startswith("A token takes") and "no-kv-cache" not in text


def test_the_overview_sets_a_step_against_the_devices_limit():
    """An H100 does 989 TFLOP/s of dense bf16, so this product would take 1.11 ms at its peak."""
    script = Script()
    script.trace.members["deviceProperties"][0]["name"] = "NVIDIA H100 80GB HBM3"
    shapes = {"Input Dims": [[8192, 8192]] * 2, "Input type": ["c10::BFloat16"] * 2}
    message = {"Collective name": "allreduce", "dtype": "Float", "Group size": 4}
    for step in range(3):
        with script.range(f"ProfilerStep#{step}"):
            with script.span("cpu_op", "aten::mm", shapes):
                script.launch(2 * MS)
            script.launch(2 * MS, "ncclDevKernel_Generic", message | {"In msg nelems": 10**7})
            script.sync()
    trace = script.write()
    assert overview("headline", trace)[0]["MFU (%)"] == pytest.approx(100 * 1.11 / 4, abs=0.2)
    assert [(row["Rate"], row["Of the limit (%)"]) for row in overview("classes", trace)] == [
        ("550 TFLOP/s", 56),
        ("30.0 GB/s", None),
    ]
