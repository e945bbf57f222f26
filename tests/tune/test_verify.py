"""`accelkit verify`, against NumPy's arithmetic."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from harness import accelkit

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
LIMITS = {"fp16": (-8, -10), "bf16": (-7, -7), "fp32": (-11, -14), "fp64": (-26, -29)}


def stored(values, dtype):
    if dtype == "bf16":
        return ((np.asarray(values, "f4").view("u4") + 0x8000) >> 16).astype("u2")
    return np.asarray(values).astype(dtype.replace("fp", "float"))


def normal(count, seed=1):
    return np.random.default_rng(seed).standard_normal(count)


def verify(output, golden, *flags, status, **options):
    output.tofile("out.bin")
    golden.tofile("gold.bin")
    return accelkit("verify", "out.bin", "gold.bin", *flags, status=status, **options)


def verify_npy(output, golden, *flags, status):
    np.save("out.npy", output)
    np.save("gold.npy", golden)
    return accelkit("verify", "out.npy", "gold.npy", *flags, status=status)


def worst(result):
    return [row["Element"] for row in json.loads(result.stdout)]


@pytest.mark.parametrize("dtype", ["fp16", "bf16"])
def test_every_finite_16_bit_number_is_read_exactly(dtype):
    bits = np.arange(1 << 16, dtype="u2")
    values = (
        bits.view("f2").astype("f4") if dtype == "fp16" else (bits.astype("u4") << 16).view("f4")
    )
    finite = np.isfinite(values)
    result = verify(bits[finite], values[finite], "--dtype", dtype, "--atol", "0", status=0)
    assert "exactly right (by its size, the golden is fp32)" in result.stdout
    result = verify(bits, np.ones_like(bits), "--dtype", dtype, status=1)
    assert f"NaN or Inf in {np.sum(~finite)} of 65536" in result.stdout


@pytest.mark.parametrize("dtype", LIMITS)
@pytest.mark.parametrize(("accumulation", "factor"), [("2047", 1), ("1024 * 2", 2)])
@pytest.mark.parametrize("value", [0.25, -64])
def test_with_a_scale_the_tolerance_follows_type_accumulation_and_magnitude(
    dtype, accumulation, factor, value
):
    allowed = factor * 2.0 ** LIMITS[dtype][0] * max(1, abs(value))
    flags = ["--dtype", dtype, "--golden-dtype", "fp64", "--accumulation", accumulation]
    for share, status in [(0.98, 0), (1.02, 1)]:
        golden = np.full(1000, value, "f8")
        golden[-1] += share * allowed
        verify(stored(np.full(1000, value), dtype), golden, *flags, "--scale=1", status=status)


@pytest.mark.parametrize("dtype", LIMITS)
def test_small_errors_that_lean_one_way_fail(dtype):
    flags = ["--dtype", dtype, "--accumulation", "4096", "--scale", "1"]
    error = 2.0 ** LIMITS[dtype][1]
    ones = stored(np.ones(1000), dtype)
    verify(ones, np.full(1000, 1 - 0.9 * error), *flags, status=0)
    assert "lean one way" in verify(ones, np.full(1000, 1 - 1.1 * error), *flags, status=1).stdout
    verify(ones, 1 + np.resize([1.1, -1.1], 1000) * error, *flags, status=0)


@pytest.mark.parametrize("count", [1, 511, 513, 16385, 600_001])
def test_counts_and_worst_elements_are_numpys_on_any_number_of_cores(count):
    golden = normal(count) * 10
    output = (golden + normal(count, seed=2) * 0.01).astype("f4")
    output[-1] += 1
    shares = np.abs(output - golden) / (0.01 + 1e-3 * np.abs(golden))
    flags = ["--dtype", "fp32", "--atol", "0.01", "--rtol", "1e-3", "-f", "json"]
    result = verify(output, golden, *flags, status=1)
    assert f"Failed: {np.sum(shares > 1)} of {count} element" in result.stderr
    assert worst(result) == [f"[{index}]" for index in np.argsort(-shares)[:10]]
    one_core = {min(os.sched_getaffinity(0))}
    alone = verify(
        output, golden, *flags, status=1, preexec_fn=lambda: os.sched_setaffinity(0, one_core)
    )
    assert (alone.stdout, alone.stderr) == (result.stdout, result.stderr)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_must_be_exact_over_their_whole_range(dtype):
    limits = np.iinfo(dtype)
    golden = np.array([limits.min, 0, 7, limits.max], dtype)
    verify(golden, golden, "--dtype", dtype, status=0)
    output = np.array([limits.min + 1, 0, 7, limits.max - 1], dtype)
    rows = json.loads(verify(output, golden, "--dtype", dtype, "-f", "json", status=1).stdout)
    assert [(row["Output"], row["Error"]) for row in rows] == [
        (str(limits.min + 1), "1"),
        (str(limits.max - 1), "-1"),
    ]
    verify(output, golden, "--dtype", dtype, "--atol", "1", status=0)


def test_an_integer_that_wrapped_differs_from_a_wider_golden():
    golden = np.array([1, -2, 300], "i8")
    result = verify(golden.astype("i1"), golden, "--dtype", "int8", "-f", "json", status=1)
    assert worst(result) == ["[2]"]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_nan_and_inf_never_pass_for_a_number(bad):
    golden = normal(2000).astype("f4")
    output = golden + np.float32(1)
    output.tofile("base.bin")
    output[1500] = bad
    flags = ["--dtype", "fp32", "--atol", "1e30", "-f", "json"]
    assert worst(verify(output, golden, *flags, "--baseline", "base.bin", status=1))[0] == "[1500]"
    message = "gold.bin: as fp32, it has NaN" if np.isnan(bad) else "is infinite and the output"
    assert message in verify(golden, output, *flags, status=1).stderr
    output.tofile("base.bin")
    result = verify(golden, golden, *flags, "--baseline", "base.bin", status=1)
    assert "base.bin: as fp32, it has NaN or Inf" in result.stderr


def test_errors_too_large_for_a_double_fail():
    golden = np.array([1e308, 1.0])
    (golden / 2).tofile("base.bin")
    verify(-golden, golden, "--dtype", "fp64", "--baseline", "base.bin", status=1)


class TestBaseline:
    golden = normal(100_000).astype("f4")
    noise = (normal(100_000, seed=2) * 0.01).astype("f4")

    def verify(self, output, status):
        (self.golden + self.noise).tofile("base.bin")
        flags = ["--dtype", "fp32", "--baseline", "base.bin"]
        return verify(output, self.golden, *flags, status=status).stdout

    def test_either_rule_suffices(self):
        verify(self.golden + self.noise, self.golden, "--dtype", "fp32", status=1)
        assert "1.9 times its RMS error" in self.verify(self.golden - 1.9 * self.noise, 0)
        assert "exactly right" in self.verify(self.golden, 0)

    def test_each_ratio_can_fail_alone(self):
        assert "mean relative error is 2.1 times" in self.verify(self.golden + 2.1 * self.noise, 1)
        large = np.abs(self.golden) > 1
        output = self.golden + np.where(large, 4 * self.noise, 0)
        assert "RMS error is" in self.verify(output, 1)
        output = self.golden.copy()
        at = np.argmax(np.abs(self.noise / self.golden))
        output[at] += 11 * self.noise[at]
        assert "largest relative error is 11 times" in self.verify(output, 1)

    def test_one_wrong_element_does_not_hide_in_the_noise(self):
        output = self.golden + self.noise
        output[np.argmax(self.golden)] = 0
        assert "the largest error is" in self.verify(output, 1)

    def test_a_baseline_of_another_size_is_an_error(self):
        self.golden[1:].tofile("base.bin")
        flags = ["--dtype", "fp32", "--baseline", "base.bin"]
        result = verify(self.golden, self.golden, *flags, status=1)
        assert "base.bin: it has 99999 fp32 elements" in result.stderr


@pytest.mark.parametrize("count", [0, 250, 500, 999, 1001, 2000])
@pytest.mark.parametrize("values", [np.zeros(2000), np.ones(2000), normal(2000)])
def test_a_wrong_size_fails_even_where_it_suggests_a_wider_golden(count, values):
    values = stored(values, "bf16")
    assert "wrong size" in verify(values[:count], values[:1000], "--dtype", "bf16", status=1).stdout


def test_a_wider_golden_of_zeros_needs_its_type_only_if_all_are():
    golden = np.zeros(20_000, "f4")
    flags = ["--dtype", "fp16"]
    assert "give its golden dtype" in verify(golden.astype("f2"), golden, *flags, status=1).stdout
    verify(golden.astype("f2"), golden, *flags, "--golden-dtype", "fp32", status=0)
    golden[-1] = 1
    verify(golden.astype("f2"), golden, *flags, status=0)


@pytest.mark.parametrize(
    "save",
    [
        lambda tensor: tensor,
        np.asfortranarray,
        lambda tensor: tensor.astype(">f8"),
        lambda tensor: np.asfortranarray(tensor.astype(">f4")),
        np.ravel,
        lambda tensor: tensor[np.newaxis],
    ],
)
def test_npy_files_read_the_same_however_they_were_saved(save):
    golden = normal(30 * 40 * 50).reshape(30, 40, 50)
    output = golden.astype("f2")
    verify_npy(output, save(golden), status=0)
    output[29, 1, 2] += 1
    assert worst(verify_npy(output, save(golden), "-f", "json", status=1))[0] == "[29, 1, 2]"


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_a_raw_output_takes_its_shape_from_any_version_of_npy(version):
    golden = np.arange(6, dtype="i8").reshape(2, 3)
    with open("gold", "wb") as file:
        np.lib.format.write_array(file, golden, version)
    np.array([0, 1, 2, 9, 4, 5], "i4").tofile("out.bin")
    result = accelkit("verify", "out.bin", "gold", "--dtype", "int32", "-f", "json", status=1)
    assert worst(result) == ["[1, 0]"]


def test_bf16_in_npy_is_opaque_or_integers():
    golden = normal(100)
    verify_npy(stored(golden, "bf16").view("V2"), golden, status=0)
    verify_npy(stored(golden, "bf16").view("i2"), golden, "--dtype", "bf16", status=0)


def test_npy_shapes_and_types_must_agree():
    zeros = np.zeros((2, 3))
    assert "has 3 x 2 fp64 elements" in verify_npy(zeros.T, zeros, status=1).stdout
    assert "holds fp64, not fp16" in verify_npy(zeros, zeros, "--dtype", "fp16", status=1).stdout
    assert "its elements are '<U1'" in verify_npy(zeros, zeros.astype("U1"), status=1).stderr
    assert "wrong type" in verify_npy(zeros, zeros.astype("c16"), status=1).stdout
    assert "is empty" in verify_npy(zeros[:0], zeros[:0], status=1).stderr
    verify_npy(np.float32(1), np.float64(1), status=0)


def test_a_damaged_npy_file_is_named():
    verify_npy(np.ones((2, 3)), np.ones((2, 3)), status=0)
    whole = Path("gold.npy").read_bytes()
    huge = whole.replace(b"(2, 3), }" + b" " * 18, b"(9223372036854775808, 3), }")
    for damaged in [whole[:3], whole[:9], whole[:40], whole[:-1], whole + b"x", huge]:
        Path("gold.npy").write_bytes(damaged)
        assert "gold.npy: it" in accelkit("verify", "out.npy", "gold.npy", status=1).stderr


def test_a_missing_output_fails_and_a_missing_golden_is_an_error():
    np.ones(3).tofile("there")
    result = accelkit("verify", "gone", "there", "--dtype", "fp64", status=1)
    assert result.stdout.startswith("Failed: gone: No such file")
    result = accelkit("verify", "there", "gone", "--dtype", "fp64", status=1)
    assert "gone: No such file" in result.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "give its dtype"),
        (["--dtype", "fp8"], "'fp8' is not a type"),
        (["--dtype", "fp64", "--atol", "nan"], "not 'nan'"),
        (["--dtype", "fp64", "--rtol", "-1"], "not '-1'"),
        (["--dtype", "fp64", "--accumulation", "4*"], "not '4*'"),
        (["--dtype", "fp64", "--accumulation", "4", "--atol", "1"], "give only one"),
        (["--dtype", "fp64", "third"], "two files"),
    ],
)
def test_bad_usage(flags, message):
    assert message in verify(np.ones(3), np.ones(3), *flags, status=2).stderr


def test_zeros_do_not_pass_for_a_golden_below_the_given_scale():
    golden = np.linspace(0, 1e-5, 1000, dtype="f4")
    np.save("near", golden * 1.0001)
    assert "even zeros" in verify_npy(0 * golden, golden, "--scale=1", status=1).stderr
    verify_npy(0 * golden, golden, "--scale=1", "--baseline", "near.npy", status=1)
    verify_npy(golden * 1.0001, golden, "--scale=1", "--baseline", "near.npy", status=0)


@pytest.mark.parametrize("dtype", ["c8", ">c8", "c16"])
def test_complex_numbers_are_compared_by_their_moduli(dtype):
    golden = np.array([[3 + 4j, 1e-9 + 1j], [-2, 0]])
    output = golden.astype(dtype)
    output[0, 0] += 0.375 - 0.5j
    verify_npy(output, golden, "--rtol", "0.126", status=0)
    result = verify_npy(output, golden, "--rtol", "0.124", "-f", "json", status=1)
    assert "1 of 4 elements" in result.stderr
    assert list(json.loads(result.stdout)[0].values()) == [
        "[0, 0]",
        "(3.375+3.5j)",
        "(3+4j)",
        "0.625",
        "0.62",
    ]
    output[1, 1] = complex(np.nan, np.nan)
    assert "NaN or Inf in 1 of 4" in verify_npy(output, golden, status=1).stdout


def test_raw_complex_numbers_may_have_a_wider_golden():
    golden = normal(2000)
    for name, dtype in [("complex32", "f2"), ("complex64", "f4")]:
        result = verify(golden.astype(dtype), golden, "--dtype", name, status=0)
        assert "1000 elements" in result.stdout and "the golden is complex128" in result.stdout


@pytest.mark.parametrize("shape", [(700, 901), (3, 70, 50, 61), (200_001, 3), (5, 1)])
@pytest.mark.parametrize("orders", ["FF", "FC", "CF"])
def test_fortran_order_names_the_same_elements(shape, orders):
    golden = normal(np.prod(shape)).reshape(shape)
    output = golden.astype("f4")
    place = [extent * 2 // 3 for extent in shape]
    output[tuple(place)] += 1
    saved = [
        np.asarray(tensor, order=o) for tensor, o in zip((output, golden), orders, strict=True)
    ]
    result = verify_npy(*saved, "-f", "json", status=1)
    assert "Failed: 1 of" in result.stderr and worst(result)[0] == str(place)


@pytest.mark.parametrize(("name", "save"), [("t.txt", np.savetxt), ("t.npz", np.savez)])
def test_text_and_archives_are_not_read_as_raw(name, save):
    save(name, np.ones(8))
    assert "numpy.save" in accelkit("verify", name, name, "--dtype", "uint8", status=1).stderr
