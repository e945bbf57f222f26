#include "collectors/nvbit/lines.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace accelkit::nvbit {
namespace {

using capture::AccessKind;

struct Instruction {
  std::string_view name;
  Reach reach;
  AccessKind kind = AccessKind::load;
};

// All others are of shared or local memory. LD, ST and ATOM may be too, but cannot be told apart.
// The addresses that are printed for bulk copies, textures and surfaces are not those of the data.
constexpr Instruction instructions[]{
    {"LDG", Reach::global},
    {"LD", Reach::global},
    {"LDGSTS", Reach::global},
    {"STG", Reach::global, AccessKind::store},
    {"ST", Reach::global, AccessKind::store},
    {"ATOMG", Reach::global, AccessKind::atomic},
    {"ATOM", Reach::global, AccessKind::atomic},
    {"RED", Reach::global, AccessKind::atomic},
    {"REDG", Reach::global, AccessKind::atomic},
    {"UBLKCP", Reach::unseen},
    {"UBLKRED", Reach::unseen},
    {"UTMALDG", Reach::unseen},
    {"UTMASTG", Reach::unseen},
    {"UTMAREDG", Reach::unseen},
    {"TEX", Reach::unseen},
    {"TLD", Reach::unseen},
    {"SULD", Reach::unseen},
    {"SUST", Reach::unseen},
};

struct Width {
  std::string_view modifier;
  uint32_t bytes;
};

constexpr Width widths[]{{"U8", 1},    {"S8", 1},     {"U16", 2},  {"S16", 2},
                         {"64", 8},    {"U64", 8},    {"S64", 8},  {"F64", 8},
                         {"F32x2", 8}, {"F32x4", 16}, {"128", 16}, {"256", 32}};

// LDGSTS prints a second line, of offsets in shared memory. No global address is this low.
constexpr uint64_t lowest_global_address = 1 << 26;

std::string_view take_part(std::string_view& opcode) {
  const std::string_view part(opcode.data(), std::min(opcode.find('.'), opcode.size()));
  opcode.remove_prefix(std::min(part.size() + 1, opcode.size()));
  return part;
}

// As in "LDG.E.64.CONSTANT".
void decode_opcode(std::string_view opcode, RequestLine& request) {
  const std::string_view name = take_part(opcode);
  for (const Instruction& instruction : instructions) {
    if (instruction.name != name) continue;
    request.reach = instruction.reach;
    request.kind = instruction.kind;
  }
  request.bytes = 4;
  while (!opcode.empty()) {
    const std::string_view modifier = take_part(opcode);
    for (const Width& width : widths) {
      if (width.modifier == modifier) request.bytes = width.bytes;
    }
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): printed from the same types
std::optional<LaunchLine> parse_launch(const char* line) {
  LaunchLine launch;
  int name = 0;
  sscanf(line, "CTX %" SCNx64 " - LAUNCH - Kernel pc %*s - Kernel name %n", &launch.context, &name);
  const char* rest = name > 0 ? strstr(line + name, " - grid launch id ") : nullptr;
  if (rest == nullptr || sscanf(rest, " - grid launch id %" SCNu64 " - grid size %u,%u",
                                &launch.launch, &launch.grid[0], &launch.grid[1]) < 1) {
    return std::nullopt;
  }
  launch.kernel = {line + name, rest};
  return launch;
}

std::optional<RequestLine> parse_request(const char* line) {
  RequestLine request;
  int opcode = 0;
  sscanf(line, "CTX %" SCNx64 " - grid_launch_id %" SCNu64 " - CTA %u,%u,%u - warp %u - %n",
         &request.context, &request.launch, &request.block[0], &request.block[1], &request.block[2],
         &request.warp, &opcode);
  const char* next = opcode > 0 ? strstr(line + opcode, " - 0x") : nullptr;
  if (next == nullptr) return std::nullopt;
  decode_opcode({line + opcode, strcspn(line + opcode, " ")}, request);
  next += strlen(" - ");
  for (uint64_t& address : request.addresses) {
    char* end = nullptr;
    address = strtoull(next, &end, 16);
    if (end == next) return std::nullopt;
    if (address < lowest_global_address) address = 0;
    next = end;
  }
  return request;
}
// NOLINTEND(bugprone-unchecked-string-to-number-conversion)

}  // namespace accelkit::nvbit
