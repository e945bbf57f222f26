#include "query/arrow_buffers.h"

#include <utf8proc.h>

#include <bit>
#include <cstring>
#include <unordered_map>

#include "base/error.h"

namespace accelkit {
namespace {

// A view has a 32-bit length, and then either the whole text, or its first four bytes and the
// 32-bit index and offset of its buffer.
using View = std::array<int64_t, 2>;

View add_text(const std::string& text, std::string& buffer) {
  constexpr size_t longest_inline = 12;
  std::array<int32_t, 4> view{static_cast<int32_t>(text.size())};
  memcpy(&view[1], text.data(), text.size() <= longest_inline ? text.size() : sizeof view[1]);
  if (text.size() > longest_inline) {
    if (buffer.size() + text.size() > INT32_MAX) throw Error("the texts are too long for Arrow");
    view[3] = static_cast<int32_t>(buffer.size());
    buffer += text;
  }
  return std::bit_cast<View>(view);
}

void add_views(std::span<const int64_t> ids, const Names& texts, ArrowBuffers& buffers) {
  // A hash lookup for each row would double the time, so recent views are kept by their low bits.
  constexpr size_t slots = 1024;
  std::vector<std::pair<int64_t, View>> recent(slots, {no_value, {}});
  std::unordered_map<int64_t, View> known{{no_value, {}}};
  buffers.values.resize(2 * ids.size());
  for (size_t row = 0; row < ids.size(); ++row) {
    const int64_t id = ids[row];
    auto& slot = recent[static_cast<uint64_t>(id) % slots];
    if (slot.first != id) {
      const auto [entry, is_new] = known.try_emplace(id);
      if (is_new) entry->second = add_text(as_utf8(texts[id]), buffers.texts);
      slot = *entry;
    }
    memcpy(&buffers.values[2 * row], slot.second.data(), sizeof(View));
  }
  buffers.texts_size = std::ssize(buffers.texts);
}

}  // namespace

ArrowBuffers arrow_buffers(const PackedColumn& column, RowIndex rows, ColumnType type,
                           const Names& texts) {
  ArrowBuffers buffers;
  Column<int64_t> values(rows);
  column.unpack(0, values);
  if (column.has_unknown()) {
    buffers.validity.assign((rows + 7) / 8, 0);
    for (RowIndex row = 0; row < rows; ++row) {
      const int is_valid = values[row] != no_value ? 1 : 0;
      buffers.validity[row / 8] |= is_valid << (row % 8);
      buffers.null_count += 1 - is_valid;
    }
  }
  if (type == ColumnType::text) {
    add_views(values, texts, buffers);
  } else {
    buffers.values = std::move(values);
  }
  return buffers;
}

std::string as_utf8(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    valid += length > 0 ? text.substr(0, length) : "\xef\xbf\xbd";
    text.remove_prefix(length > 0 ? length : 1);
  }
  return valid;
}

}  // namespace accelkit
