"""A small PyTorch trace whose steps and operators are known."""

from vendors import Kineto

STEP = 100_000


def write_training(path, rank=None, steps=3):
    """Each step launches gemm in aten::mm in aten::linear, a copy in aten::copy_, and a kernel in
    no operator. The device runs so late that this last one starts in the next step."""
    trace = Kineto(rank)
    for step in range(steps):
        start, launch = step * STEP, 3 * step
        trace.operator(f"ProfilerStep#{step + 5}", start, STEP, cat="user_annotation")
        trace.operator("forward", start + 1000, 50_000, cat="user_annotation")
        trace.operator("aten::linear", start + 2000, 9000).operator("aten::mm", start + 2000, 5000)
        trace.call("cudaLaunchKernel", start + 3000, 1000, launch + 1)
        trace.kernel("void blas::gemm<float>(float*)", start + 20_000, 30_000 + step, launch + 1)
        trace.operator("aten::copy_", start + 11_000, 4000)
        trace.call("cudaMemcpyAsync", start + 11_000, 1000, launch + 2)
        name = "Memcpy HtoD (Pinned -> Device)"
        trace.work("gpu_memcpy", name, start + 60_000, 2000, launch + 2, 8, {"bytes": 4096})
        trace.call("cudaLaunchKernel", start + 20_000, 1000, launch + 3)
        trace.kernel("own", start + STEP + 1000, 500, launch + 3)
    return trace.write(path)
