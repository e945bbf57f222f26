// The part of NVTX's injection interface that the collector uses. It is declared here because no
// distribution's free packages carry NVIDIA's headers; a test checks it against them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace accelkit::nvtx {

using Function = void (*)();
using GetExportTable = const void* (*)(uint32_t table);

inline constexpr uint32_t callbacks_table = 1;

enum class Module : int { core = 1, core2 = 5 };

struct Callbacks {
  size_t size;
  // Gives the addresses of a module's function pointers, indexed by the enums below.
  int (*get_functions)(Module module, Function*** slots, unsigned* count);
};

enum class Core : unsigned {
  mark_ex = 1,
  mark_a = 2,
  mark_w = 3,
  start_ex = 4,
  start_a = 5,
  start_w = 6,
  end = 7,
  push_ex = 8,
  push_a = 9,
  push_w = 10,
  pop = 11,
  name_thread_a = 14,
  name_thread_w = 15,
};

enum class Core2 : unsigned {
  mark = 1,
  start = 2,
  end = 3,
  push = 4,
  pop = 5,
  register_string_a = 10,
  register_string_w = 11,
  create_domain_a = 12,
  create_domain_w = 13,
};

enum class MessageType : int32_t { none = 0, narrow = 1, wide = 2, registered = 3 };

struct Attributes {
  uint16_t version;
  uint16_t size;
  uint32_t category;
  int32_t color_type;
  uint32_t color;
  int32_t payload_type;
  int32_t reserved;
  uint64_t payload;
  MessageType message_type;
  const void* message;
};

// What push and pop return when no tool is attached, so the program sees no difference.
inline constexpr int no_depth_tracking = -2;

}  // namespace accelkit::nvtx
