#include "reports/launch_shape.h"
#include "reports/report.h"
#include "reports/summary.h"

namespace accelkit {
namespace {

Document make(const Input& input) {
  const Needs needs =
      Needs().add(Kind::kernel, shape_fields() | Fields{Value::duration, Ref::name});
  Summary all = summarize_slices(input, needs, [&](const Slice& trace, Summary& summary) {
    const Events& kernels = trace[Kind::kernel];
    const Grouping shapes = group_rows(kernels.size(), [&](RowIndex row) {
      return group_key(kernels[Ref::name][row], kernels[Value::grid_x][row],
                       kernels[Value::grid_y][row], kernels[Value::grid_z][row],
                       kernels[Value::block_x][row], kernels[Value::block_y][row],
                       kernels[Value::block_z][row]);
    });
    summary.add(kernels[Value::duration], shapes, [&](RowIndex row) {
      Row labels = shape_cells(kernels, row);
      labels.emplace_back(trace.name(Kind::kernel, row));
      return labels;
    });
  });
  return time_summary(std::move(all), "Instances", {"GridXYZ", "BlockXYZ", "Name"});
}

}  // namespace

const Report kernel_shape_summary{.name = "cuda_gpu_kern_gb_sum",
                                  .short_name = "kernel_shapes",
                                  .old_name = "gpukerngbsum",
                                  .title = "Kernel times by launch size",
                                  .nsys_title = "CUDA GPU Kernel/Grid/Block Summary",
                                  .names_kernels = true,
                                  .make = make};

}  // namespace accelkit
