"""Which kernels count as communication, whichever reader met them."""

import pytest

from harness import accelkit, kernel_counts, table
from vendors import (
    EPOCH,
    AscendTimeline,
    Kernel,
    Kineto,
    micro,
    write_ascend_db,
    write_csv,
)


def split_of(*arguments):
    return table("breakdown", ["Compute (ns)", "Comm (ns)"], *arguments)


def test_expert_exchange_is_communication():
    trace = Kineto().kernel("void deep_ep::internode::dispatch<false, 8>(int4*)", 0, 800)
    trace.kernel("expert_gemm", 800, 300).kernel("void deep_ep::internode::combine<8>()", 1100, 700)
    assert split_of(trace.write("t.json")) == [(300, 1500)]


def launches_in_and_beside(operator):
    """The operator comes last in the file, and another thread launches while it is open."""
    trace = Kineto().call("cudaLaunchKernel", 10, 5, 1).kernel("unknown", 100, 1, 1)
    trace.call("cudaLaunchKernel", 20, 5, 2).kernel("void at::native::copy()", 200, 10, 2)
    trace.span("cuda_runtime", "cudaLaunchKernel", 30, 5, 100, 101, {"correlation": 3})
    trace.kernel("unknown", 300, 100, 3)
    trace.call("cudaLaunchKernel", 50, 5, 4).kernel("unknown", 500, 1000, 4)
    return trace.operator(operator, 0, 50).write("t.json")


@pytest.mark.parametrize("operator", ["c10d::allreduce_", "symm_mem::one_shot_all_reduce"])
def test_what_a_collective_operator_launches_is_communication(operator):
    accelkit("export", "-o", "t.sqlite", launches_in_and_beside(operator))
    for path in ["t.json", "t.sqlite"]:
        assert split_of(path) == [(1110, 1)]
    assert split_of("--filter-time", "90ns/", "t.json") == [(1110, 1)]


def test_a_fused_matrix_product_stays_computation():
    assert split_of(launches_in_and_beside("symm_mem::fused_all_gather_matmul")) == [(1111, 0)]


MATMUL = Kernel("MatMul", EPOCH, 1000)
COLLECTIVE = Kernel("hcom_allReduce__503_1_1", EPOCH + 1000, 2000, correlation=2)
TWIN = COLLECTIVE._replace(name="AivKernel", correlation=3, stream=41)


def ascend_table(*rows):
    titles = ["Name", "Type", "Accelerator Core", "Start Time(us)", "Duration(us)"]
    cells = [(k.name, kind, core, micro(k.start), micro(k.duration)) for k, kind, core in rows]
    return write_csv("kernel_details.csv", [titles, *cells])


TWINS = {
    "table": lambda: ascend_table(
        (MATMUL, "MatMul", "AI_CORE"),
        (TWIN, "hcom_allReduce_", "COMMUNICATION"),
        (COLLECTIVE, "hcom_allReduce_", "COMMUNICATION"),
    ),
    "database": lambda: write_ascend_db("t.db", [MATMUL, TWIN, COLLECTIVE]),
    "timeline": lambda: AscendTimeline([MATMUL, TWIN, COLLECTIVE]).write("t.json"),
}


@pytest.mark.parametrize("form", TWINS)
def test_an_ascend_collective_on_vector_cores_counts_once(form):
    path = TWINS[form]()
    assert kernel_counts(path) == {"MatMul": 1, "hcom_allReduce": 1}
    assert split_of(path) == [(1000, 2000)]


def test_ascend_communication_without_a_twin_or_a_usual_name():
    def kernel(name, position):
        return Kernel(name, EPOCH + 1000 * position, 1000)

    path = ascend_table(
        (kernel("AivKernel", 0), "hcom_alltoallv_", "COMMUNICATION"),
        (kernel("Default/op7", 1), "Op", "HCCL"),
        (kernel("HcclLaunchAicpuKernel", 2), "HcclLaunchAicpuKernel", "AI_CPU"),
        (kernel("hcom_allReduce_AicpuKernel_503_1_1", 3), "N/A", "COMMUNICATION"),
        (kernel("hcom_allReduce_AicpuKernel_503_2_1", 4), "N/A", "COMMUNICATION"),
    )
    assert split_of(path) == [(0, 5000)]
    assert kernel_counts(path) == {
        "hcom_alltoallv": 1,
        "Default/op7": 1,
        "HcclLaunchAicpuKernel": 1,
        "hcom_allReduce_AicpuKernel": 2,
    }
