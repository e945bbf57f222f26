#include "tune/kernel/set_up.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/lists.h"
#include "tune/journal/files.h"
#include "tune/kernel/source.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;
using Role = Argument::Role;
using Names = std::vector<std::string>;

void refuse_keys_of_programs(const Spec& spec) {
  for (const auto& [key, is_given] : {std::pair{"command", !spec.command.empty()},
                                      {"build", !spec.build.empty()},
                                      {"inputs", !spec.inputs.empty()},
                                      {"devices", !spec.devices.empty()},
                                      {"ranks", spec.ranks.value_or(1) > 1},
                                      {"maximize", spec.measure.maximize}}) {
    if (is_given) throw Error("accelkit itself runs and times a [kernel], so it takes no {}", key);
  }
  for (const char* name : {"rank", "device", "port", "dir", "build_dir"}) {
    if (std::ranges::count(spec.kernel.value().used_names(), name) > 0)
      throw Error("[kernel] cannot use {}, which has no value there", name);
  }
}

void check_language(const Kernel& kernel) {
  const bool is_cuda = kernel.language == Kernel::Language::cuda;
  for (const KernelFunction& function : kernel.functions()) {
    if (is_cuda && function.local.empty())
      throw Error("the CUDA kernel {} needs a block", function.name);
    if (!is_cuda && function.shared_memory != "0")
      throw Error(R"(shared_memory is for CUDA; in OpenCL, add an argument with role = "local")");
  }
  for (const Argument& argument : kernel.arguments) {
    if (is_cuda && argument.role == Role::local)
      throw Error("{} is local memory, which only OpenCL has; CUDA has shared_memory",
                  argument.name);
    if (!is_cuda && argument.role == Role::symbol)
      throw Error("{} is a symbol, which only CUDA has", argument.name);
  }
}

// A file that is missing is reported now, unless its name or `prepare` may still make it exist.
void check_files(const Spec& spec) {
  const Kernel& kernel = spec.kernel.value();
  Names paths = kernel.data_files();
  for (const KernelFunction& function : kernel.functions()) paths.push_back(function.file);
  for (const std::string& path : paths) {
    if (spec.prepare.empty() && placeholders_in({path}).empty())
      InputFile(fs::path(spec.folder) / filled(path, {}));
  }
}

// A search over a parameter that the kernel never gets would pick its winner from noise.
void check_parameters(Spec& spec, UnusedParameter unused) {
  Kernel kernel = spec.kernel.value();
  kernel.reference.reset();
  const std::vector<kernel::SourceFile> files = kernel::possible_files(spec, kernel.tuned);
  Names used = kernel.used_names();
  for (const auto& [name, text] : spec.derived) append(used, names_in_expression(text));
  for (const auto& [name, value] : spec.env) append(used, placeholders_in({value}));
  for (const Parameter& parameter : spec.parameters) {
    const auto may_use = [&](const kernel::SourceFile& file) {
      return file.may_use(parameter.name);
    };
    if (parameter.words.size() > 1 && std::ranges::count(used, parameter.name) == 0 &&
        !files.empty() && std::ranges::none_of(files, may_use)) {
      const std::string fault =
          fmt::format("the parameter {} is neither in {} nor in a size, a value or an option",
                      parameter.name, kernel.tuned.file);
      if (unused == UnusedParameter::refused) throw Error("{}", fault);
      spec.cases.warnings.push_back(fault + ", so its value in the winner means nothing");
    }
  }
}

// Returns the indexes of the [verify] tables that apply to an output.
std::vector<size_t> checks_of(const Spec& spec, const std::optional<std::string>& output) {
  std::vector<size_t> indexes;
  for (size_t i = 0; i < spec.verifications.size(); ++i) {
    const Verification& verification = spec.verifications[i];
    if (verification.is_for_declared_outputs() && verification.setting("output") == output)
      indexes.push_back(i);
  }
  return indexes;
}

// An expected file becomes the golden of a [verify] table, which can read a wider type too.
void add_golden(Spec& spec, const std::string& output, const std::string& file) {
  if (checks_of(spec, output).empty()) {
    std::vector<Verification> own;
    for (const size_t index : checks_of(spec, std::nullopt))
      own.push_back(spec.verifications[index]);
    if (own.empty()) own.emplace_back();
    for (Verification& verification : own) verification.settings.emplace_back("output", output);
    append(spec.verifications, own);
  }
  for (const size_t index : checks_of(spec, output)) {
    if (spec.verifications[index].setting("golden"))
      throw Error("{} has an expected file and a golden file; give only one", output);
    spec.verifications[index].settings.emplace_back("golden", file);
  }
}

bool has_right_result(const Spec& spec, const Argument& output) {
  if (output.expected || spec.kernel.value().reference || !spec.defaults.empty()) return true;
  return std::ranges::any_of(spec.verifications, [&](const Verification& verification) {
    return !verification.is_for_declared_outputs() ||
           (verification.setting("golden") &&
            verification.setting("output").value_or(output.name) == output.name);
  });
}

// The configuration that happens to run first is no reference: if it were wrong, so would be every
// winner. So the user must name something to trust.
void set_up_verification(Spec& spec) {
  const Kernel& kernel = spec.kernel.value();
  if (std::ranges::none_of(kernel.arguments, [](const Argument& argument) {
        return argument.is_verified() || argument.role == Role::scratch;
      }))
    throw Error(R"(the kernel writes no argument; give one role = "output" or "updated")");
  for (size_t index = 0; index < kernel.arguments.size(); ++index) {
    const Argument& argument = kernel.arguments[index];
    if (!argument.is_verified()) continue;
    if (!has_right_result(spec, argument)) {
      throw Error(
          "nothing says what {} should hold. Add a [default] configuration that you trust, a "
          "[kernel.reference], or an expected file",
          argument.name);
    }
    if (kernel.reference && std::ranges::count(kernel.reference->arguments, index) == 0)
      throw Error("the reference kernel does not get the output {}", argument.name);
    if (argument.expected && argument.expected->kind == Contents::Kind::file)
      add_golden(spec, argument.name, argument.expected->text);
  }
}

}  // namespace

void set_up_worker(Spec& spec, UnusedParameter unused) {
  refuse_keys_of_programs(spec);
  check_language(spec.kernel.value());
  check_files(spec);
  check_parameters(spec, unused);
  set_up_verification(spec);
  spec.is_persistent = true;
  if (!spec.builders && spec.launcher.empty()) spec.builders = 0;
  spec.command = {literal(own_executable()), "tune", worker_option,
                  literal(fs::absolute(spec.own_files.front())), worker_checksum(spec)};
}

std::string worker_checksum(const Spec& spec) {
  std::string text = spec.kernel.value().description();
  // Files that `prepare` writes may not be there yet.
  if (!spec.prepare.empty()) return checksum_of(text);
  for (const std::string& name : kernel::source_files(spec))
    text += checksum_of_file(fs::path(spec.folder) / name);
  return checksum_of(text);
}

}  // namespace accelkit::tune
