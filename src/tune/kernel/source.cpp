#include "tune/kernel/source.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/lists.h"
#include "base/regex.h"
#include "base/text.h"
#include "tune/journal/files.h"
#include "tune/journal/used_files.h"

namespace accelkit::tune::kernel {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr uint64_t most_source_megabytes = 32;

Words include_folders_in(const Words& options) {
  const std::string line = join(options, "\n");
  static const Regex option(R"((?:^|\s)(?:-I|--include-path=?)\s*([^\n]+))",
                            Regex::Syntax::ecmascript);
  Words folders;
  for (const Regex::Match& match : option.find_all(line))
    folders.emplace_back(match.first_group.value_or(""));
  return folders;
}

// A parameter may stand for a whole option, and for none with an empty value.
Words options_of(const KernelFunction& function, const Configuration& configuration) {
  Words options = filled(function.options, configuration.words);
  std::erase(options, "");
  return options;
}

Bindings definitions_for(const Spec& spec, const SourceFile& file,
                         const Configuration& configuration) {
  const Kernel& kernel = spec.kernel.value();
  Bindings definitions;
  for (const Parameter& parameter : spec.parameters) {
    // Only a string keeps the word true, since the preprocessor of OpenCL C takes that for zero.
    const Value& value = configuration.values.at(parameter.name);
    definitions[parameter.name] = std::holds_alternative<int64_t>(value)
                                      ? text_of(value)
                                      : configuration.words.at(parameter.name);
  }
  for (const auto& [name, text] : spec.derived) definitions[name] = configuration.words.at(name);
  for (const auto& [name, text] : kernel.macros)
    definitions[name] = text_of(evaluate(text, configuration.values));
  // A macro with the name of an argument would break the kernel's signature.
  for (const Argument& argument : kernel.arguments) {
    if (argument.role == Argument::Role::scalar && argument.value == argument.name)
      definitions.erase(argument.name);
  }
  std::erase_if(definitions, [&](const auto& one) { return !file.may_use(one.first); });
  return definitions;
}

// CUDA's compilers expand no macro in this pragma, and none accepts a factor of zero.
std::string with_unroll_factors(const std::string& text, const Bindings& definitions) {
  static const Regex pragma(R"(#[ \t]*pragma[ \t]+unroll[ \t]+(\w+)(?=[ \t]*(?:\r|\n|//|/\*)))",
                            Regex::Syntax::ecmascript);
  std::string result;
  const char* done = text.data();
  for (const Regex::Match& match : pragma.find_all(text)) {
    const auto factor = definitions.find(std::string(match.first_group.value_or("")));
    if (factor == definitions.end()) continue;
    result.append(done, match.whole.data());
    if (factor->second != "0") result += "#pragma unroll " + factor->second;
    done = match.whole.data() + match.whole.size();
  }
  return result.append(done, text.data() + text.size());
}

}  // namespace

SourceFile::SourceFile(const std::string& folder, const std::string& name, const Words& options)
    : folder_(folder),
      include_folders_(include_folders_in(options)),
      text_(read_text(fs::path(folder) / name, most_source_megabytes)),
      files_{name} {
  include_folders_.push_back(fs::path(name).parent_path());
  include_folders_.emplace_back(".");
  scan(name, join(options, " ") + '\n' + text_);
  // The list grows as its files are scanned.
  for (size_t next = 1; next < files_.size(); ++next) {
    const std::string include = files_[next];
    scan(include, read_text(fs::path(folder) / include, most_source_megabytes));
  }
  has_hidden_names_ |= std::ranges::any_of(options, [](const std::string& option) {
    return option.find("-include") != std::string::npos && !option.starts_with("--include-path");
  });
}

void SourceFile::scan(const std::string& name, const std::string& text) {
  static const Regex word(R"([A-Za-z_\x80-\xff][\w\x80-\xff]*)", Regex::Syntax::ecmascript);
  static const Regex include(R"((?:^|\n)[ \t]*#[ \t]*include[ \t]*([^\n]+))",
                             Regex::Syntax::ecmascript);
  checksum_ = checksum_of(checksum_ + text);
  has_hidden_names_ |= text.find("##") != std::string::npos;
  for (const Regex::Match& match : word.find_all(text)) names_.emplace(match.whole);
  for (const Regex::Match& match : include.find_all(text))
    add_include(name, match.first_group.value_or(""));
}

// A file in angle brackets that is not found belongs to the compiler, and uses no parameter.
void SourceFile::add_include(const std::string& includer, std::string_view operand) {
  const bool is_bracketed = operand.starts_with('<');
  const size_t end = operand.find(is_bracketed ? '>' : '"', 1);
  Words folders{fs::path(includer).parent_path()};
  append(folders, include_folders_);
  bool is_found = false;
  for (const std::string& folder : end == std::string::npos ? Words() : folders) {
    const fs::path name = (fs::path(folder) / operand.substr(1, end - 1)).lexically_normal();
    std::error_code ignored;
    if (!fs::is_regular_file(folder_ / name, ignored)) continue;
    is_found = true;
    const auto is_same = [&](const std::string& known) {
      return fs::equivalent(folder_ / name, fs::path(folder_) / known, ignored);
    };
    if (std::ranges::none_of(files_, is_same)) files_.push_back(name);
  }
  has_hidden_names_ |= !is_found && !is_bracketed;
}

bool SourceFile::may_use(const std::string& name) const {
  return has_hidden_names_ || names_.contains(name);
}

const SourceFile& Sources::file_of(const KernelFunction& function,
                                   const Configuration& configuration) {
  const std::string name = filled(function.file, configuration.words);
  // The kernel's name is scanned with the options, since a template's arguments may be macros.
  Words options = options_of(function, configuration);
  options.push_back(filled(function.name, configuration.words));
  Words key = options;
  key.push_back(name);
  return files_.try_emplace(key, spec_.folder, name, options).first->second;
}

Source Sources::source_of(const KernelFunction& function, const Configuration& configuration) {
  const SourceFile& file = file_of(function, configuration);
  Source source{.path = file.files().front(),
                .name = filled(function.name, configuration.words),
                .options = options_of(function, configuration)};
  // Unlike -D, these lines follow the compiler's own headers, which a macro such as `x` would
  // break.
  const Bindings definitions = definitions_for(spec_, file, configuration);
  for (const auto& [name, word] : definitions) {
    if (word.ends_with('\\') || word.find("/*") != std::string::npos)
      throw Error("the value of {} would swallow the next line: {}", name, word);
    source.text += fmt::format("#define {} {}\n", name, word);
  }
  source.identity = fmt::format("{}\n{}\n{}\n{}\n{}", file.checksum(), source.path, source.name,
                                join(source.options, "\n"), source.text);
  std::string shown_path = source.path;
  std::ranges::replace_if(
      shown_path, [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '_');
  source.text += fmt::format("#line 1 \"{}\"\n", shown_path);
  source.text += with_unroll_factors(file.text(), definitions);
  return source;
}

std::vector<SourceFile> possible_files(const Spec& spec, const KernelFunction& function) {
  Words options{function.name};
  for (const std::string& option : function.options) append(options, fillings_of(spec, option));
  std::vector<SourceFile> files;
  for (const std::string& name : files_matching(spec, function.file))
    files.emplace_back(spec.folder, name, options);
  return files;
}

std::vector<std::string> source_files(const Spec& spec) {
  Words names;
  if (!spec.kernel) return names;
  for (const KernelFunction& function : spec.kernel->functions()) {
    for (const SourceFile& file : possible_files(spec, function)) append(names, file.files());
  }
  return names;
}

}  // namespace accelkit::tune::kernel
