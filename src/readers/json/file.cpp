#include "readers/json/file.h"
#include "base/text.h"

namespace accelkit::json {

char first_character(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text = trimmed(text);
  return text.empty() ? '\0' : text[0];
}

void read_file(const std::string& path, std::vector<std::string>& warnings,
               const std::function<void(Splitter&)>& read) {
  Splitter splitter(path);
  try {
    read(splitter);
    splitter.expect_end();
  } catch (const CutShort& cut) {
    warnings.push_back(fmt::format("{}. Only the events before that are counted.", cut.what()));
  }
}

}  // namespace accelkit::json
