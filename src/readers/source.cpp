#include "readers/source.h"

#include <filesystem>

#include "base/file.h"
#include "readers/text/text_file.h"

namespace accelkit {

Source look_at_source(const std::string& path) {
  constexpr size_t text_bytes = 16 << 10;
  std::error_code ignored;
  Source source{path, std::filesystem::is_directory(path, ignored)};
  if (source.is_folder) return source;
  source.head = InputFile(path).head(64);
  source.text.resize(text_bytes);
  source.text.resize(TextFile(path).read(source.text));
  return source;
}

}  // namespace accelkit
