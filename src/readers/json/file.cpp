#include "readers/json/file.h"

#include "base/text.h"
#include "readers/text/zeros.h"

namespace accelkit::json {

char first_character(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text = trimmed(text);
  return text.empty() ? '\0' : text[0];
}

void read_file(VendorBuilder& builder, const std::function<void(Splitter&)>& read) {
  Splitter splitter(builder.path);
  try {
    read(splitter);
    splitter.expect_end();
  } catch (const CutShort& cut) {
    builder.note_cut(fmt::format("{}. Only the events before that are counted.", cut.what()));
  } catch (const Malformed&) {
    if (!splitter.first_zeros()) throw;
    builder.note_cut(
        fmt::format("{}: the file is cut short by damage. Only the events before that are counted.",
                    builder.path));
  }
  if (const std::optional<uint64_t> zeros = splitter.first_zeros()) {
    builder.trace.has_losses = true;
    builder.warn(zeros_warning(builder.path, *zeros));
  }
  if (const std::optional<uint64_t> quote = splitter.first_quote()) {
    builder.warn(
        fmt::format("Quotes that the profiler did not escape are read as part of their strings. "
                    "The first is at "
                    "byte {}.",
                    *quote));
  }
}

}  // namespace accelkit::json
