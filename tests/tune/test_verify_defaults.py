"""With no tolerance given, `verify` passes right results and no wrong one, at any magnitude."""

from pathlib import Path

import numpy as np
import pytest

from harness import accelkit, run

TYPES = ["fp16", "bf16", "fp32", "fp64"]
SHAPE = (96, 200)


def normal(shape=SHAPE, seed=1):
    return np.random.default_rng(seed).standard_normal(shape)


def rounded(values, dtype):
    if dtype == "bf16":
        return ((values.astype("f4").view("u4") + 0x8000) >> 16).astype("u2").view("V2")
    return values.astype(dtype.replace("fp", "float"))


def verify(output, golden, *flags, status):
    np.save("out.npy", output)
    np.save("gold.npy", golden)
    result = accelkit("verify", "out.npy", "gold.npy", *flags, status=status)
    return result.stdout + result.stderr


def softmax(values):
    return np.exp(values) / np.exp(values).sum(-1, keepdims=True)


def masked(value):
    return np.where(np.tri(*SHAPE, dtype=bool), normal(), value)


def with_outliers(values):
    values.flat[::997] = 6e4
    return values


def row_scales(rows, decades):
    return 10 ** np.random.default_rng(3).uniform(-decades, decades, (rows, 1))


GOLDENS = {
    "normal": normal(),
    "flat softmax": softmax(0.14 * normal()),
    "near 0.013": 0.013 + 0.001 * normal(),
    "tiny": 1e-4 * normal(),
    "huge": 1e4 * normal(),
    "mostly zero": 1e-3 * np.maximum(normal() - 2, 0),
    "outliers": with_outliers(1e-3 * normal()),
    "-inf mask": masked(-np.inf),
    "fp16's least as a mask": masked(-65504),
    "scattered mask": np.where(normal(seed=2) > -1, -1e4, 1e-2 * normal()),
    "unequal rows": row_scales(SHAPE[0], 3) * normal(),
}
WIDE_GOLDENS = {
    "1e-30": 1e-30 * normal(),
    "1e30": 1e30 * normal(),
    "-1e9 mask": masked(-1e9),
    "added mask": normal() + np.where(np.tri(*SHAPE, dtype=bool), 0, -1e9),
    "bf16's least as a mask": masked(-3.3895e38),
}
CASES = [(name, dtype) for name in GOLDENS for dtype in TYPES] + [
    (name, dtype) for name in WIDE_GOLDENS for dtype in TYPES[1:]
]


@pytest.mark.parametrize(("name", "dtype"), CASES)
def test_only_the_right_output_passes(name, dtype):
    golden = (GOLDENS | WIDE_GOLDENS)[name]
    assert verify(rounded(golden, dtype), golden, status=0).startswith("Passed")

    # The wrong outputs keep the masks, outliers and zeros, as a kernel that copies those would.
    is_fill = ((golden <= -1e4) | (golden == 6e4)) & ("mask" in name or name == "outliers")
    ordinary = np.flatnonzero(~is_fill & (golden != 0))
    values = golden.flat[ordinary]
    typical = ordinary[np.argsort(np.abs(values))[len(values) // 2]]
    for places, wrong in [
        (ordinary, np.median(values)),
        (ordinary, np.random.default_rng(4).permutation(values)),
        (ordinary, 1.05 * values),
        (typical, 1.25 * golden.flat[typical]),
    ]:
        output = golden.copy()
        output.flat[places] = wrong
        assert verify(rounded(output, dtype), golden, status=1).startswith("Failed")


@pytest.mark.parametrize("columns", [7, 64, 101, 1000])
@pytest.mark.parametrize("transposed", [False, True])
def test_sums_that_cancel_pass_in_rows_or_columns_of_any_scale(columns, transposed):
    rows = 600_000 // columns
    a = (row_scales(rows, 2.5) * normal((rows, 32))).astype("f4")
    b = normal((32, columns), seed=2).astype("f4")
    output, golden = a @ b, a.astype("f8") @ b
    if transposed:
        output, golden = output.T.copy(), golden.T.copy()
    verify(output, golden, status=0)


@pytest.mark.parametrize("columns", [48, 101, 1000])
def test_a_small_row_among_large_ones_is_held_to_its_own_scale(columns):
    golden = normal((20, columns))
    golden[7] *= 1e-9
    output = golden.astype("f4")
    output[7, columns // 2] *= 1.1
    assert "Failed: 1 of" in verify(output, golden, status=1)


def test_small_columns_that_cannot_be_told_from_cancelled_sums_need_tolerances():
    golden = normal() * np.resize([1, 1, 1e-9], SHAPE[1])
    verify(golden.astype("f4"), golden, status=0)
    output = np.where(np.abs(golden) < 1e-7, 0, golden).astype("f4")
    assert "give an rtol and an atol" in verify(output, golden, status=1)


@pytest.mark.parametrize(
    "golden",
    [
        1000 + 0.1 * np.sin(normal()),
        1000 + 0.1 * np.sin(np.linspace(0, 9, 5000)),
        with_outliers(1000 + 0.1 * np.sin(normal())),
        np.where(normal(seed=2) > 0, 0, 1000 + 0.1 * np.sin(normal())),
        1000j + 0.1 * np.sin(normal()),
    ],
    ids=["rough", "smooth", "outliers", "zeros", "complex"],
)
def test_a_nearly_constant_golden_must_be_followed(golden):
    dtype = "c8" if np.iscomplexobj(golden) else "f4"
    verify(golden.astype(dtype), golden, status=0)
    constant = np.where(np.abs(np.abs(golden) - 1000) < 1, golden.round(), golden)
    assert "as large as the differences" in verify(constant.astype(dtype), golden, status=1)


@pytest.mark.parametrize(
    ("golden", "dtype"),
    [(1000 + 0.1 * np.sin(normal()), "fp16"), (1e-9 * normal(), "fp16")],
    ids=["nearly constant", "underflowing"],
)
def test_a_type_too_coarse_for_the_golden_needs_tolerances(golden, dtype):
    assert "give an rtol and an atol" in verify(rounded(golden, dtype), golden, status=1)
    verify(rounded(golden, dtype), golden, "--atol", "0.3", status=0)


def test_a_smooth_curve_keeps_its_noise_where_it_crosses_zero():
    x = np.linspace(0, 100, 600_000)
    verify(np.sin(x.astype("f4")), np.sin(x), status=0)
    verify((np.sin(x) + 1e-4 * normal(len(x))).astype("f4"), np.sin(x), status=1)
    verify((1 + x / 100 + 1e-5 * normal(len(x))).astype("f4"), 1 + x / 100, status=0)


def test_an_imaginary_part_that_is_only_noise_passes():
    golden = normal() + 1e-16j * normal(seed=2)
    verify((golden + 1e-7j * normal(seed=3)).astype("c8"), golden, status=0)


def test_a_constant_golden_allows_rounding():
    golden = softmax(normal()).sum(-1)
    verify(softmax(normal().astype("f4")).sum(-1), golden, status=0)
    verify(np.full(len(golden), 1.01, "f4"), golden, status=1)


@pytest.mark.parametrize("size", [1e-6, 1])
def test_zeros_are_held_to_the_scale_of_the_other_values(size):
    golden = size * np.eye(100)
    verify((golden + 1e-6 * size * normal((100, 100))).astype("f4"), golden, status=0)
    output = golden.astype("f4")
    output[3, 50] = 0.01 * size
    assert "Failed: 1 of" in verify(output, golden, status=1)


def test_a_golden_of_zeros_needs_an_exact_output_or_a_tolerance():
    zeros = np.zeros(100)
    verify(zeros, zeros, status=0)
    assert "give an rtol and an atol" in verify(zeros + 1e-20, zeros, status=1)


@pytest.mark.parametrize("flags", [[], ["--atol", "0"], ["--rtol", "1"]])
def test_infinities_must_be_the_goldens(flags):
    golden = masked(-np.inf).astype("f4")
    verify(golden, golden, *flags, status=0)
    for wrong in (np.inf, np.nan, -3e38, 0):
        output = golden.copy()
        output[0, 5] = wrong
        assert "[0, 5]" in verify(output, golden, *flags, status=1)


def test_a_golden_that_overflowed_everywhere_proves_nothing():
    assert "proves nothing" in verify(np.full(9, np.inf), np.full(9, np.inf), status=1)


TORCH_RESULTS = """
import torch, torch.nn.functional as F
torch.manual_seed(1)
R = torch.randn
def attention(q, k, v): return (q @ k.mT / 8).softmax(-1) @ v
def causal_scores(q, k): return (q @ k.T).masked_fill(torch.ones(99, 99).triu(1) > 0, -torch.inf)
OPERATIONS = {
    "matmul": (torch.mm, R(128, 256), R(256, 128)),
    "softmax": (lambda x: x.softmax(-1), R(64, 1000)),
    "peaked softmax": (lambda x: x.softmax(-1), 10 * R(64, 1000)),
    "layer norm": (lambda x, w, b: F.layer_norm(x, [768], w, b), R(64, 768) + 1, R(768), R(768)),
    "rms norm": (lambda x, w: x * x.pow(2).mean(-1, True).rsqrt() * w, R(64, 768), R(768)),
    "attention": (attention, *R(3, 4, 128, 64)),
    "fused attention": (
        lambda *x: F.scaled_dot_product_attention(*x, is_causal=True), *R(3, 1, 4, 256, 64)),
    "scores": (causal_scores, *R(2, 99, 64)),
    "gelu": (F.gelu, 3 * R(50000)),
    "fft": (torch.fft.fft2, torch.rand(128, 130)),
}
for name, (operation, *inputs) in OPERATIONS.items():
    for dtype in ["float32"] + ["float16", "bfloat16"] * (name != "fft"):
        narrow = [tensor.to(getattr(torch, dtype)) for tensor in inputs]
        results = operation(*narrow), operation(*(tensor.double() for tensor in narrow))
        for result, role in zip(results, ["out", "gold"]):
            with open(f"{name}.{'complex64' if name == 'fft' else dtype}.{role}", "wb") as file:
                file.write(bytes(result.contiguous().view(torch.uint8).flatten().tolist()))
"""


def test_pytorchs_results_pass_against_its_own_in_fp64(torch_python):
    run(torch_python, "-c", TORCH_RESULTS, env={"OMP_NUM_THREADS": "1"})
    outputs = sorted(Path().glob("*.out"))
    assert len(outputs) == 28
    for output in outputs:
        dtype = output.suffixes[0][1:]
        result = accelkit(
            "verify", output, output.with_suffix(".gold"), "--dtype", dtype, status=None
        )
        assert result.returncode == 0, (output, result.stdout, result.stderr)
