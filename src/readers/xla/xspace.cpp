#include "readers/xla/xspace.h"

#include "base/text.h"
#include "readers/protobuf/wire.h"
#include "readers/text/text_file.h"
#include "readers/xla/forms.h"
#include "readers/xla/plane.h"

namespace accelkit {
namespace xla {
namespace {

namespace space_field {
enum : uint32_t { planes = 1, errors, warnings, hostnames };
}

// Protocol Buffers cannot write a longer message.
constexpr uint64_t most_field_bytes = uint64_t{2} << 30;

// Reads an XSpace one field at a time, so that only one plane is in memory. All its fields are
// strings or messages.
class SpaceReader {
 public:
  explicit SpaceReader(VendorBuilder& builder)
      : builder_(builder), file_(builder.path), planes_(builder) {}

  void read() {
    builder_.host = host_in_path(builder_.path);
    try {
      while (read_field()) {
      }
    } catch (const protobuf::Malformed&) {
      builder_.trace.is_partial = true;
      note_damage();
    }
    planes_.finish();
  }

 private:
  // Returns false at the end of the file.
  bool read_field() {
    field_offset_ = offset_;
    const std::optional<uint64_t> tag = read_varint();
    if (!tag && offset_ == field_offset_ && !file_.is_cut_short()) return false;
    if (tag && (*tag & 7) != static_cast<uint64_t>(protobuf::WireType::bytes)) {
      throw protobuf::Malformed();
    }
    const std::optional<uint64_t> length = read_varint();
    if (length > most_field_bytes) throw protobuf::Malformed();
    if (!tag || !length || !read_bytes(*length)) {
      builder_.note_cut(
          fmt::format("{}: the file is cut short, at byte {}. Only the devices and "
                      "threads that end before that are counted.",
                      builder_.path, offset_));
      return false;
    }
    take_field(*tag >> 3, {bytes_.data(), bytes_.size()});
    return true;
  }

  void take_field(uint64_t number, std::string_view bytes) {
    if (number == space_field::planes && !planes_.read(bytes)) note_damage();
    if (number == space_field::hostnames) builder_.host = bytes;
    if (number == space_field::errors || number == space_field::warnings) {
      // This is how XLA tells that its buffers were full.
      builder_.trace.has_losses |= folded(bytes).find("dropped") != std::string::npos;
      constexpr size_t longest_message = 400;
      builder_.warn("XLA's profiler says: " + printable(bytes.substr(0, longest_message)));
    }
  }

  std::optional<uint64_t> read_varint() {
    std::string bytes;
    for (char byte = 0; file_.read({&byte, 1}) == 1;) {
      ++offset_;
      bytes += byte;
      std::string_view view = bytes;
      if (const std::optional<uint64_t> value = protobuf::take_varint(view)) return value;
    }
    return std::nullopt;
  }

  // The buffer grows with what is really there, since a damaged file may claim any length.
  bool read_bytes(uint64_t length) {
    constexpr uint64_t step = 1 << 20;
    bytes_.clear();
    while (bytes_.size() < length) {
      const size_t held = bytes_.size();
      bytes_.resize(std::min(length, held + step));
      const size_t count = file_.read(std::span(bytes_).subspan(held));
      offset_ += count;
      if (held + count < bytes_.size()) return false;
    }
    return true;
  }

  void note_damage() {
    builder_.trace.has_losses = true;
    if (std::exchange(is_damaged_, true)) return;
    builder_.warn(
        fmt::format("{}: the file is damaged in the part that starts at byte {}. Some "
                    "of its events are lost.",
                    builder_.path, field_offset_));
  }

  VendorBuilder& builder_;
  TextFile file_;
  PlaneReader planes_;
  Column<char> bytes_;
  uint64_t offset_ = 0;
  uint64_t field_offset_ = 0;
  bool is_damaged_ = false;
};

// The format has no magic number, but it starts with a plane, and a plane starts with its name.
bool starts_with_plane(std::string_view start) {
  constexpr char planes_tag =
      space_field::planes << 3 | static_cast<int>(protobuf::WireType::bytes);
  constexpr size_t most_length_bytes = 5;
  if (!start.starts_with(planes_tag)) return false;
  std::string_view length = start.substr(1, most_length_bytes);
  const size_t size = length.size();
  if (!protobuf::take_varint(length)) return false;
  const std::string_view name = plane_name_in(start.substr(1 + size - length.size()));
  return name.starts_with("/host:") || name.starts_with("/device:") || name == "Task Environment";
}

}  // namespace
}  // namespace xla

std::optional<VendorFile> recognize_xspace(const Source& source) {
  if (!xla::starts_with_plane(source.text)) return std::nullopt;
  const auto read = [](VendorBuilder& builder) { xla::SpaceReader(builder).read(); };
  return xla::at_home({.path = source.path, .read = read}, false);
}

}  // namespace accelkit
