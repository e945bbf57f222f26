#include "collectors/nvtx/nccl_payload.h"

#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <string_view>

#include "collectors/address_map.h"
#include "collectors/lock.h"

namespace accelkit::nvtx {
namespace {

struct Meaning {
  std::string_view name;
  std::optional<uint64_t> NcclArguments::* member;
};

constexpr Meaning meanings[]{
    {"NCCL communicator ID", &NcclArguments::communicator},
    {"Message size [bytes]", &NcclArguments::bytes},
    {"Bytes", &NcclArguments::bytes},
    {"Root", &NcclArguments::peer},
    {"Peer rank", &NcclArguments::peer},
    {"Rank", &NcclArguments::rank},
    {"No. of ranks", &NcclArguments::rank_count},
    {"No. of devices", &NcclArguments::device_count},
};

struct Place {
  size_t offset;
  size_t bytes;  // 0 if absent
};
using Layout = std::array<Place, std::size(meanings)>;

constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
constinit AddressMap<Layout> layouts;

size_t size_of(const Field& field) {
  if (field.flags != 0) return 0;  // an array or a pointer
  if (field.type == FieldType::plain_int) return sizeof(int);
  return field.type == FieldType::uint64 || field.type == FieldType::size ? 8 : 0;
}

Layout layout_of(std::span<const Field> fields) {
  Layout layout{};
  std::optional<size_t> end = 0;  // of the field before
  for (const Field& field : fields) {
    const size_t bytes = size_of(field);
    if (bytes == 0 || (field.offset == 0 && !end)) {
      end.reset();
      continue;
    }
    const size_t offset = field.offset != 0 ? field.offset : (*end + bytes - 1) / bytes * bytes;
    end = offset + bytes;
    for (size_t i = 0; i < layout.size(); ++i) {
      if (field.name != nullptr && meanings[i].name == field.name) layout[i] = {offset, bytes};
    }
  }
  return layout;
}

}  // namespace

void register_nccl_schema(const Schema& schema) {
  if ((schema.members_set & Schema::has_fields) != Schema::has_fields || schema.fields == nullptr)
    return;
  const Layout layout = layout_of({schema.fields, schema.field_count});
  const Lock lock(mutex);
  if (Layout* kept = layouts.find_or_add(std::bit_cast<const void*>(schema.id))) *kept = layout;
}

NcclArguments read_nccl_payload(const Payload& payload) {
  NcclArguments arguments;
  const Lock lock(mutex);
  const Layout* layout = layouts.find(std::bit_cast<const void*>(payload.schema));
  if (layout == nullptr || payload.data == nullptr) return arguments;
  for (size_t i = 0; i < layout->size(); ++i) {
    const auto [offset, bytes] = (*layout)[i];
    if (bytes == 0 || offset > payload.bytes || bytes > payload.bytes - offset) continue;
    uint64_t value = 0;
    memcpy(&value, static_cast<const char*>(payload.data) + offset, bytes);
    arguments.*meanings[i].member = value;
  }
  return arguments;
}

}  // namespace accelkit::nvtx
