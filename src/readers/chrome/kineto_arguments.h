// The arguments of Kineto's events that the decoder picks from the JSON.
#pragma once

#include <string_view>
#include <vector>

#include "readers/chrome/decoder.h"

namespace accelkit::chrome {

// These are in the order of argument_paths().
namespace arg {
enum : size_t {
  device = key::count_,
  stream,
  correlation,
  context,
  bytes,
  grid,
  block,
  registers,
  shared_bytes,
  collective,
  group_name,
  group_id,
  group_size,
  sequence,
  elements_in,
  elements_out,
  element_type,
  source_rank,
  target_rank,
  memory_place,
  memory_device,
  memory_address,
  memory_change,
  memory_total,
  hip_kind,
  copy_kind,
  source_kind,
  target_kind,
  fill_kind,
  wait_type,
  awaited_stream,
  awaited_call,
  input_sizes,
  input_sizes_of_2021,
  input_strides,
  input_types,
  input_values,
  autograd_sequence,
  forward_thread,
  flow
};
}

bool wants_shape(const Needs& needs);
bool wants_routes(const Needs& needs);

// Picking an argument costs time, so the most frequent have an empty path unless they are wanted.
std::vector<std::string_view> argument_paths(const Needs& needs);

}  // namespace accelkit::chrome
