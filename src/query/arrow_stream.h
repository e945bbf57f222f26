#pragma once

#include "query/arrow_abi.h"
#include "query/packed_table.h"

namespace accelkit {

// A stream with one batch for each chunk. It unpacks a few chunks ahead, on all cores, so a
// consumer that streams holds little. The stream and its batches may each outlive the others.
ArrowArrayStream make_arrow_stream(std::shared_ptr<const PackedTable> table);

}  // namespace accelkit
