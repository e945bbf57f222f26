// Reads NCCL's payloads by the names in the schemas that it registers, since their layout changes
// from release to release.
#pragma once

#include <optional>

#include "collectors/nvtx/payload_abi.h"

namespace accelkit::nvtx {

struct NcclArguments {
  std::optional<uint64_t> communicator;  // NCCL's hash, which all of its ranks share
  std::optional<uint64_t> bytes;
  std::optional<uint64_t> peer;  // or root
  std::optional<uint64_t> rank;
  std::optional<uint64_t> rank_count;
  std::optional<uint64_t> device_count;
};

void register_nccl_schema(const Schema& schema);

// Empty where the schema has no such field, or the payload is too short for it.
NcclArguments read_nccl_payload(const Payload& payload);

}  // namespace accelkit::nvtx
