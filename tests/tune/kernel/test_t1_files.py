"""T1 files, as Kernel Tuner and KTT write them."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness import accelkit
from kernels import source, verdicts
from specs import outcomes, results, winner


def vector(name, access, **more):
    return {"Name": name, "Type": "float", "MemoryType": "Vector", "AccessType": access} | more


def kernel_tuner_file():
    text = source(
        "for (int j = i; j < 100; j += grid_size_x * block_size_x * block_size_y)\n"
        "y[j] += kernel_tuner * x[j + tile - tile] * (tile == 4 ? 3 : factor);",
        "global float* y, global float* x, float factor",
    )
    Path("k.cl").write_text(text)
    parameters = [
        {"Name": "block_size_x", "Type": "int", "Values": "[16 * i for i in range(1, 3)]"},
        {"Name": "tile", "Type": "int", "Values": "[1] + list(range(2, 4+1, 2))"},
    ]
    return {
        "General": {"BenchmarkName": "scale"},
        "ConfigurationSpace": {
            "TuningParameters": [parameters[0] | {"Default": 32}, parameters[1] | {"Default": 1}],
            "Conditions": [{"Parameters": ["tile"], "Expression": "block_size_x * tile <= 64"}],
        },
        "KernelSpecification": {
            "Language": "OpenCL",
            "KernelName": "run",
            "KernelFile": "k.cl",
            "GlobalSizeType": "CUDA",
            "GlobalSize": {"X": "262144 // block_size_x"},
            "LocalSize": {"X": "block_size_x", "Y": "block_size_y", "Z": "1"},
            "ProblemSize": [100],
            "GridDivX": ["block_size_x", "tile"],
            "GridDivY": ["block_size_y"],
            "SharedMemory": 0,
            "Stream": None,
            "Arguments": [
                vector("y", "WriteOnly", FillType="Constant", FillValue=0.0, Size="ProblemSize[0]"),
                vector("x", "ReadOnly", FillType="Random", Size="ProblemSize[0] + max(tile) - 4"),
                {"Name": "factor", "Type": "float", "MemoryType": "Scalar", "FillValue": 2.0},
            ],
        },
    }


def tune(file, *options, **more):
    Path("spec.json").write_text(json.dumps(file))
    return accelkit("tune", "spec.json", *options, **more)


def test_kernel_tuners_sizes_macros_and_default():
    errors = tune(kernel_tuner_file()).stderr
    found = {(row["block_size_x"], row["tile"]): row["Outcome"] for row in results()}
    right = [("16", "1"), ("16", "2"), ("32", "1"), ("32", "2")]
    assert found == dict.fromkeys(right, "ok") | {("16", "4"): "wrong result"}
    assert winner()["Verdict"].endswith("; verified") and "no valid Default" not in errors


def test_a_parameter_that_the_kernel_never_gets_is_named_but_accepted():
    file = kernel_tuner_file()
    unused = {"Name": "use_cache", "Type": "int", "Values": "[0, 1]", "Default": 1}
    file["ConfigurationSpace"]["TuningParameters"].append(unused)
    assert "the parameter use_cache is neither in k.cl" in tune(file, "--budget", "2").stderr
    assert winner()["Verdict"].endswith("; verified")


def test_endings_may_be_in_capitals():
    Path("SPEC.JSON").write_text(json.dumps(kernel_tuner_file()))
    assert "; verified" in accelkit("tune", "SPEC.JSON", "--budget", "1").stdout


def test_without_a_default_it_says_which_configuration_is_trusted():
    file = kernel_tuner_file()
    file["ConfigurationSpace"]["TuningParameters"][1]["Default"] = 4
    file["ConfigurationSpace"]["Conditions"].append({"Expression": "block_size_x * tile > 16"})
    file["Budget"] = [{"Type": "ConfigurationCount", "BudgetValue": 2}]
    assert "only compared with those of block_size_x=16 tile=2" in tune(file).stderr
    assert len(results()) == 2
    tune(file, "--budget", "3")
    assert len(results()) == 3


@pytest.mark.parametrize(("size_type", "size"), [("OpenCL", "64"), ("CUDA", "64 // 8")])
def test_ktts_sizes_data_and_reference(size_type, size):
    signature = "global float* y, global float4* a, global float* b, global float* c, local int* l"
    body = "y[i] = a[i].w + b[i] + (c[i] >= 0 && c[i] < 40) + ERROR;"
    Path("k.cl").write_text(source(body, signature))
    np.arange(64, dtype="f4").tofile("b.bin")
    parameter = {"Name": "ERROR", "Type": "float", "Values": "[0.2, 0.05, 0.0]"}
    reference = {"Name": "r", "TargetName": "y", "FillType": "Generator", "DataSource": "5 * i + 4"}
    reference |= {"ValidationMethod": "SideBySideComparison", "ValidationThreshold": 0.1}
    kernel = {"Language": "OpenCL", "KernelName": "run", "KernelFile": "k.cl"}
    kernel |= {"GlobalSizeType": size_type, "GlobalSize": {"X": size}, "LocalSize": {"X": "8"}}
    kernel |= {"Device": {"PlatformId": 0, "DeviceId": 0}, "ReferenceArguments": [reference]}
    kernel["Arguments"] = [
        vector("y", "WriteOnly", FillType="Constant", FillValue=0, Size=64),
        vector("a", "ReadOnly", FillType="Generator", DataSource="i", Size=64, Type="float4"),
        vector("b", "ReadOnly", FillType="BinaryRaw", DataSource="b.bin", Size=64),
        vector("c", "ReadOnly", FillType="Random", FillValue=40.0, Size=64),
        {"Type": "int32", "MemoryType": "Local", "Size": 8},
    ]
    tune({"ConfigurationSpace": {"TuningParameters": [parameter]}, "KernelSpecification": kernel})
    assert outcomes("ERROR") == {"0.2": "wrong result", "0.05": "ok", "0.0": "ok"}, verdicts(
        "ERROR"
    )


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("ConfigurationSpace", None, "it has no ConfigurationSpace, which a T1 file needs"),
        ("ConfigurationSpace", 3, "ConfigurationSpace: it must be an object"),
        (
            "ConfigurationSpace.TuningParameters.0.Values",
            "open('x')",
            "[0].Values: 'open('x')' is no",
        ),
        ("ConfigurationSpace.TuningParameters.0.Values", "[]", "the list is empty"),
        ("ConfigurationSpace.Conditions.0.Expression", "tyle > 1", "Expression: tyle is no param"),
        ("KernelSpecification.Language", "Vulkan", "Language: only OpenCL and CUDA are supported"),
        ("KernelSpecification.KernelFile", "other.cl", "KernelFile: there is no file other.cl"),
        ("KernelSpecification.Arguments", [], "none of its Arguments is a Vector"),
        ("KernelSpecification.Arguments.1.Type", "custom", "[1].Type: the type 'custom' is not"),
        ("KernelSpecification.Arguments.1.FillType", "Script", "are supported, not Script"),
        ("KernelSpecification.Arguments.1.Size", "ProblemSize[1]", "there is no ProblemSize[1]"),
        ("KernelSpecification.Arguments.2.Type", "float4", "a Scalar of a vector type is not"),
        ("Budget", [{"Type": "TuningDuration", "BudgetValue": -1}], "must be a number above 0"),
    ],
)
def test_what_is_not_supported_is_named_with_its_place(place, value, message):
    file = table = kernel_tuner_file()
    *outer, last = (int(key) if key.isdigit() else key for key in place.split("."))
    for key in outer:
        table = table[key]
    table[last] = value
    errors = tune(file, status=1).stderr
    assert errors.startswith("accelkit: spec.json: ") and message in errors


def test_a_file_that_is_no_json_is_refused():
    Path("spec.json").write_text('{"ConfigurationSpace": ')
    assert "spec.json: not JSON" in accelkit("tune", "spec.json", status=1).stderr
