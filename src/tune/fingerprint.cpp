#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "tune/files.h"
#include "tune/spec.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;

std::string spelled(const std::vector<std::string>& words) {
  std::vector<std::string> parts;
  for (const std::string& word : words) parts.push_back(shell_quoted(word));
  return join(parts, " ");
}

std::string spelled(Variables pairs) {
  std::ranges::sort(pairs);
  std::vector<std::string> words;
  for (const auto& [name, value] : pairs) words.push_back(name + '=' + value);
  return spelled(words);
}

std::string checksum_of_file(const std::string& path) {
  const InputFile file(path);
  std::vector<char> buffer(1 << 18);
  uLong sum = 0;
  uint64_t size = 0;
  for (size_t count = 0; (count = file.read(size, buffer)) > 0; size += count)
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(buffer.data()), count);
  return fmt::format("{}-{:08x}", size, sum);
}

// Other files in a command may be data that the trials write.
bool is_code(const fs::path& path, bool only_source) {
  constexpr std::array endings{".py",  ".sh", ".jl", ".R",   ".js",  ".c",   ".cc",
                               ".cpp", ".cu", ".cl", ".hip", ".f90", ".F90", ".rs"};
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) &&
         ((!only_source && access(path.c_str(), X_OK) == 0) ||
          std::ranges::count(endings, path.extension().native()) > 0);
}

void add_programs(const Spec& spec, const Command& command, bool may_be_built, Bindings& parts) {
  for (const std::string& word : command) {
    fs::path path = fs::path(spec.folder) / word;
    if (&word == command.data() && word.find('/') == std::string::npos) {
      const std::vector<std::string> found = find_programs(word);
      path = found.empty() ? "" : found[0];
    }
    if (!is_code(path, may_be_built) || fs::equivalent(path, own_executable())) continue;
    parts["the file " + word] = checksum_of_file(path);
  }
}

}  // namespace

Bindings fingerprint(const Spec& spec) {
  const Measure& measure = spec.measure;
  std::string verify;
  for (const Verification& verification : spec.verifications)
    verify += spelled(verification.command) + spelled(verification.settings) + ';';
  std::vector<std::string> names = spec.cases.titles;
  for (const Parameter& parameter : spec.parameters) names.push_back(parameter.name);
  std::ranges::sort(names);
  Bindings parts{{"command", spelled(spec.command)},
                 {"build", spelled(spec.build)},
                 {"prepare", spelled(spec.prepare)},
                 {"inputs", spelled(spec.inputs)},
                 {"launcher", spelled(spec.launcher)},
                 {"ranks", std::to_string(spec.ranks.value_or(0))},
                 {"devices", spelled(spec.devices)},
                 {"env", spelled(spec.env)},
                 {"timeout", std::to_string(spec.timeout.count())},
                 {"derived", spelled(spec.derived)},
                 {"the names of parameters and columns", spelled(names)},
                 {"verify", verify},
                 {"measure", fmt::format("{} {} {} {} {} {} {}", static_cast<int>(measure.source),
                                         measure.what, measure.backend, measure.maximize,
                                         measure.skip, measure.warmup, measure.repeats)}};
  // Values may be secret, and a journal is passed around.
  for (auto& [part, text] : parts) text = checksum_of(text);

  // A build that works in place changes the program with every configuration.
  const std::vector<std::string> build_names = placeholders_in(spec.build);
  const bool builds_in_place =
      !spec.build.empty() && std::ranges::count(build_names, "build_dir") == 0;
  add_programs(spec, spec.command, builds_in_place, parts);
  add_programs(spec, spec.build, builds_in_place, parts);
  add_programs(spec, spec.prepare, builds_in_place, parts);
  for (const Verification& verification : spec.verifications)
    add_programs(spec, verification.command, builds_in_place, parts);
  for (const std::string& name : spec.watch)
    parts["the file " + name] = checksum_of_file(fs::path(spec.folder) / name);
  return parts;
}

}  // namespace accelkit::tune
