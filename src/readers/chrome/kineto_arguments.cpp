#include "readers/chrome/kineto_arguments.h"

#include <algorithm>

namespace accelkit::chrome {
namespace {

bool wants_any(const Needs& needs, Kind kind, std::initializer_list<Field> fields) {
  return std::ranges::any_of(fields, [&](Field field) { return needs[kind].has(field); });
}

}  // namespace

bool wants_shape(const Needs& needs) {
  using enum Value;
  return wants_any(needs, Kind::kernel, {grid_x, grid_y, grid_z, block_x, block_y, block_z});
}

bool wants_routes(const Needs& needs) {
  return wants_any(needs, Kind::copy,
                   {Ref::name, Ref::direction, Ref::source_memory, Ref::target_memory});
}

std::vector<std::string_view> argument_paths(const Needs& needs) {
  const auto when = [](bool is_wanted, std::string_view path) { return is_wanted ? path : ""; };
  const auto of_kernels = [&](Value value, std::string_view path) {
    return when(needs[Kind::kernel].has(value), path);
  };
  const bool wants_correlation = wants_shape(needs) || wants_routes(needs) ||
                                 std::ranges::any_of(needs.fields, [](const Fields& fields) {
                                   return fields.has(Value::correlation);
                                 });
  const bool wants_inputs = needs[Kind::range].has(Ref::inputs);
  const bool wants_autograd = needs[Kind::range].has(Value::autograd_id);
  return {"args/device",
          "args/stream",
          when(wants_correlation, "args/correlation"),
          "args/context",
          "args/bytes",
          when(wants_shape(needs), "args/grid"),
          when(wants_shape(needs), "args/block"),
          of_kernels(Value::registers, "args/registers per thread"),
          of_kernels(Value::static_shared_bytes, "args/shared memory"),
          "args/Collective name",
          "args/Process Group Name",
          "args/Process Group ID",
          "args/Group size",
          "args/Seq",
          "args/In msg nelems",
          "args/Out msg nelems",
          "args/dtype",
          "args/Src Rank",
          "args/Dst Rank",
          "args/Device Type",
          "args/Device Id",
          "args/Addr",
          "args/Bytes",
          "args/Total Allocated",
          "args/kind",
          "args/copy kind",
          "args/src kind",
          "args/dst kind",
          "args/memory kind",
          "args/Type",
          when(!needs[Kind::dependency].empty(), "args/wait_on_stream"),
          when(!needs[Kind::dependency].empty(), "args/wait_on_cuda_event_record_corr_id"),
          when(wants_inputs, "args/Input Dims"),
          when(wants_inputs, "args/Input dims"),
          when(wants_inputs, "args/Input Strides"),
          when(wants_inputs, "args/Input type"),
          when(wants_inputs, "args/Concrete Inputs"),
          when(wants_autograd, "args/Sequence number"),
          when(wants_autograd, "args/Fwd thread id"),
          when(wants_autograd, "id")};
}

}  // namespace accelkit::chrome
