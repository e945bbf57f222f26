// NCCL puts a range around each of its calls, with the arguments as a payload. Those of its
// collectives, sends and receives become communication records.
#pragma once

#include "collectors/nvtx/payload_abi.h"

namespace accelkit::nvtx {

bool is_nccl(const char* domain);

// For every range in NCCL's domain. The payload may be null.
void begin_nccl_call(const char* name, const Payload* payload, bool is_recorded);
void end_nccl_call(const Payload* payload);

}  // namespace accelkit::nvtx
