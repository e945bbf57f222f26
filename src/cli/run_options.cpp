#include "cli/run_options.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "place/preset.h"

namespace accelkit {
namespace {

bool parse_switch(const char* option, const std::string& text) {
  if (text == "on" || text == "true") return true;
  if (text == "off" || text == "false") return false;
  throw UsageError("--{} takes on or off, not '{}'", option, text);
}

std::vector<std::string> memory_policies() {
  return {"preferred", "bind", "interleave", "off"};
}

place::MemoryPolicy parse_memory(const std::string& text) {
  const std::vector<std::string> names = memory_policies();
  const auto found = std::ranges::find(names, text);
  if (found == names.end())
    throw UsageError("--memory takes {}; not '{}'", join(names, ", "), text);
  return static_cast<place::MemoryPolicy>(found - names.begin());
}

std::string checked_reserve(const std::string& text) {
  place::Machine nothing;
  place::reserve(nothing, text);
  return text;
}

std::vector<Option> shared_options(RunSettings& settings) {
  using Text = const std::string&;
  place::PlacementOptions& placement = settings.placement;
  place::RuntimeOptions& runtime = settings.runtime;
  const auto on_or_off = [](const char* name, const char* help, auto& value) {
    return Option{0,
                  name,
                  "on|off",
                  help,
                  [name, &value](Text text) { value = parse_switch(name, text); },
                  {"on", "off"}};
  };
  return {
      {0,
       "reserve",
       "CORES",
       "leave these free: CPUs, as in 0,52, or the first core\nof each l3, numa or package",
       [&](Text text) { placement.reserve = checked_reserve(text); },
       {"l3", "numa", "package"}},
      on_or_off("gpu-mask", "show each rank only its own GPUs (on, but off under\ntorchrun and -n)",
                placement.gpu_mask),
      on_or_off("cpu-bind", "bind each rank to its cores (on)", placement.cpu_bind),
      on_or_off("nic-bind", "name each rank's network card to UCX or libfabric (on)",
                placement.nic_bind),
      on_or_off("smt", "allow all hardware threads of a core (on)", placement.smt),
      {0, "memory", "POLICY", "preferred (near the cores), bind, interleave or off",
       [&](Text text) { placement.memory = parse_memory(text); }, memory_policies()},
      {0, "threads", "N", "for OpenMP, MKL and OpenBLAS (one for each core)",
       [&](Text text) {
         runtime.threads = text == "default" ? 0 : parse_positive("threads", text);
       }},
      {0, "allocator", "NAME", "tcmalloc, jemalloc, mimalloc or glibc-retain",
       [&](Text text) { runtime.allocator = place::checked_allocator(text); },
       place::library_names(place::Role::allocator)},
      {0, "openmp", "NAME", "preload a runtime: intel, llvm or gnu",
       [&](Text text) { runtime.openmp = place::checked_openmp(text); },
       place::library_names(place::Role::openmp)},
      {0, "perf", nullptr, "pin each OpenMP thread to a core",
       [&](Text text) { runtime.pin_threads = parse_switch("perf", text); }},
  };
}

void apply_preset(const std::string& path, const std::vector<Option>& options) {
  for (const place::PresetEntry& entry : place::read_preset(path)) {
    const auto option = std::ranges::find(options, entry.key, &Option::name);
    try {
      if (option == options.end()) {
        std::vector<std::string> keys;
        for (const Option& known : options) keys.emplace_back(known.name);
        throw UsageError("there is no setting '{}'; a preset has {}", entry.key, join(keys, ", "));
      }
      option->take(entry.value);
    } catch (const UsageError& error) {
      throw Error("{}, line {}: {}", path, entry.line, error.what());
    }
  }
}

}  // namespace

Arguments parse_with_settings(CommandLine command_line, const Arguments& arguments,
                              RunSettings& settings) {
  const std::vector<Option> shared = shared_options(settings);
  std::optional<std::string> preset;
  command_line.options.insert(command_line.options.end(), shared.begin(), shared.end());
  command_line.options.push_back({0, "preset", "FILE", "take the options above from a TOML file",
                                  [&](const std::string& path) { preset = path; }});
  Arguments operands = parse(command_line, arguments);
  if (!preset) return operands;
  apply_preset(*preset, shared);
  return parse(command_line, arguments);
}

int parse_positive(const char* option, const std::string& text) {
  const int number = parse_count(text).value_or(0);
  if (number < 1 || number > max_number)
    throw UsageError("--{} takes a number from 1 to {}, not '{}'", option, max_number, text);
  return number;
}

}  // namespace accelkit
