// What the names of frameworks' ranges say.
#pragma once

#include <string_view>

#include "model/labels.h"

namespace accelkit {

// Whether a range is an operator of PyTorch, torch_npu or XLA, a node of a backward pass, or
// compiled code. A script's own ranges, such as one for a whole step, are not.
bool does_operator_work(std::string_view domain, std::string_view name);

// Whether a range is a loop's request for a DataLoader's next batch.
bool fetches_a_batch(std::string_view name);

// Whether it is such a request, and the DataLoader has workers that make the batch.
bool waits_for_workers(std::string_view name);

// The part of a step that a range marks, if it is one of PyTorch's or is named after that part.
Phase phase_marked_by(std::string_view name);

}  // namespace accelkit
