#include "tune/kernel/builds.h"

#include <algorithm>
#include <filesystem>

#include "tune/journal/files.h"

namespace accelkit::tune::kernel {
namespace {

constexpr size_t most_loaded = 8;

}  // namespace

std::string Builds::path_of(const Source& source) const {
  return folder_ + '/' + checksum_of(device_.identity() + source.identity);
}

// A file has four parts, with zero bytes between them: the whole identity, since checksums may
// collide, and then the error, the symbol and the image.
Builds::Build Builds::find_or_compile(const Source& source) {
  const std::string path = path_of(source);
  const std::string head = device_.identity() + source.identity + '\0';
  if (const std::string file = tail_of(path, SIZE_MAX); file.starts_with(head)) {
    const size_t symbol = file.find('\0', head.size()) + 1;
    const size_t image = symbol == 0 ? 0 : file.find('\0', symbol) + 1;
    if (image > 0) return {{file.substr(image), &file[symbol]}, &file[head.size()]};
  }
  Build build;
  try {
    build.binary = device_.compile(source);
  } catch (const CompileError& error) {
    build.error = error.what();
  }
  write_file(path, head + build.error + '\0' + build.binary.symbol + '\0' + build.binary.image);
  return build;
}

bool Builds::build(const Source& source) {
  return find_or_compile(source).error.empty();
}

Function& Builds::load(const Source& source) {
  const auto known =
      std::ranges::find_if(loaded_, [&](const auto& one) { return one.first == source.identity; });
  if (known != loaded_.end()) {
    loaded_.splice(loaded_.begin(), loaded_, known);
    return *known->second;
  }
  const Build build = find_or_compile(source);
  if (!build.error.empty()) {
    // The cause may pass, as a missing header does, so `--retry` must compile again.
    std::filesystem::remove(path_of(source));
    throw Error("{}", build.error);
  }
  loaded_.emplace_front(source.identity, device_.load(source, build.binary));
  if (loaded_.size() > most_loaded) loaded_.pop_back();
  return *loaded_.front().second;
}

}  // namespace accelkit::tune::kernel
