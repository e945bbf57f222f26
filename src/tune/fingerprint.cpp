#include <glob.h>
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
#include "tune/step.h"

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
  for (const auto& [name, value] : pairs) words.push_back(fmt::format("{}={}", name, value));
  return spelled(words);
}

// Of a very large file, one piece in each 256th.
std::string checksum_of_file(const std::string& path) {
  const InputFile file(path);
  std::vector<char> buffer(1 << 18);
  const uint64_t stride = std::max<uint64_t>(buffer.size(), file.size() / 256);
  uLong sum = 0;
  for (uint64_t offset = 0; offset < file.size(); offset += stride)
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(buffer.data()), file.read(offset, buffer));
  return fmt::format("{}-{:08x}", file.size(), sum);
}

// The files that a path may be, whatever its placeholders stand for.
std::vector<std::string> files_named(const Spec& spec, const fs::path& pattern) {
  Bindings anything;
  for (const std::string& name : placeholders_in({pattern})) {
    if (name == "dir" || name.ends_with("_dir")) return {};
    anything[name] = {'\0'};  // which no path has
  }
  // A name may have brackets and stars of its own.
  std::string escaped;
  for (const char c : (fs::path(spec.folder) / filled(pattern, anything)).string()) {
    if (c != '\0' && c != '/') escaped += '\\';
    escaped += c == '\0' ? '*' : c;
  }
  glob_t found{};
  glob(escaped.c_str(), 0, nullptr, &found);
  std::vector<std::string> files;
  for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
    if (fs::is_regular_file(path)) files.push_back(fs::path(path).lexically_proximate(spec.folder));
  }
  globfree(&found);
  return files;
}

void add_files(const Spec& spec, const std::string& pattern, Bindings& parts) {
  for (const std::string& name : files_named(spec, pattern))
    parts["the file " + name] = checksum_of_file(fs::path(spec.folder) / name);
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
                 {"derived", spelled(spec.derived)},
                 {"the names of parameters and columns", spelled(names)},
                 {"verify", verify},
                 {"measure", fmt::format("{} {} {} {} {} {} {}", static_cast<int>(measure.source),
                                         measure.what, measure.backend, measure.maximize,
                                         measure.skip, measure.warmup, measure.repeats)}};
  // Values may be secret, and a journal is passed around.
  for (auto& [part, text] : parts) text = checksum_of(text);

  // A build that works in place changes the program with every configuration.
  const bool builds_in_place = works_in_place(spec.build, "build_dir");
  // Another trial's log, say, must not match a bare ./{name}.
  const fs::path program = spec.command[0];
  if (!builds_in_place && program.has_parent_path() &&
      !program.filename().native().starts_with('{'))
    add_files(spec, program, parts);
  // Nor do data stay the same that are made anew in place.
  if (!works_in_place(spec.prepare, "case_dir")) {
    for (const std::string& input : spec.inputs) add_files(spec, input, parts);
    for (const Verification& verification : spec.verifications) {
      for (const auto& [key, value] : verification.settings) {
        if (key == "golden" || key == "baseline") add_files(spec, value, parts);
      }
    }
  }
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
