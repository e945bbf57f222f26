#include "tune/journal/fingerprint.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "place/placement.h"
#include "tune/journal/files.h"
#include "tune/journal/used_files.h"
#include "tune/kernel/source.h"
#include "tune/trials/launches.h"
#include "tune/trials/step.h"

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

Bindings parts_of_spec(const Spec& spec) {
  const Measure& measure = spec.measure;
  std::string verify;
  for (const Verification& verification : spec.verifications)
    verify += spelled(verification.command) + spelled(verification.settings) + ';';
  std::vector<std::string> names;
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
                 {"the names of parameters", spelled(names)},
                 {"verify", verify},
                 {"measure", fmt::format("{} {} {} {} {} {} {}", static_cast<int>(measure.source),
                                         measure.what, measure.backend, measure.maximize,
                                         measure.skip, measure.warmup, measure.repeats)}};
  // Specs without these keys keep the checksums that stored journals have.
  if (spec.is_persistent) parts["command"] += " (persistent)";
  if (measure.clears_cache) parts["measure"] += " (clear_cache)";
  if (spec.kernel) {
    parts["command"] = "(kernel)";  // The worker's command has the path of accelkit.
    parts["kernel"] = spec.kernel->description();
  }
  // Only checksums are stored, because values may be secret and people share journals.
  for (auto& [part, text] : parts) text = checksum_of(text);
  return parts;
}

// The machine is left out under srun, which runs the trials on other nodes than this one.
void add_machine(const Spec& spec, Bindings& parts) {
  if (runs_elsewhere(spec)) return;
  const place::Machine machine = place::allowed_machine();
  parts["the number of CPUs"] = checksum_of(std::to_string(place::usable_cpus(machine).size()));
  std::vector<std::string> gpus;
  for (const place::Gpu& gpu : machine.gpus)
    gpus.push_back(fmt::format("{} {}", place::vendor_name(gpu.vendor), gpu.model));
  std::ranges::sort(gpus);
  parts["the kind or number of GPUs"] = checksum_of(spelled(gpus));
}

std::string part_of_file(const std::string& name) {
  return "the file " + name;
}

}  // namespace

Fingerprint::Fingerprint(const Spec& spec, const std::string& tuning_folder)
    : parts_(parts_of_spec(spec)) {
  add_machine(spec, parts_);
  add_data(spec);
  for (const std::string& name : spec.watch) add_file(spec, name);
  for (const std::string& name : kernel::source_files(spec)) add_file(spec, name);
  add_code(spec, tuning_folder);
}

void Fingerprint::add_file(const Spec& spec, const std::string& name) {
  parts_[part_of_file(name)] = checksum_of_file(fs::path(spec.folder) / name);
}

void Fingerprint::add_data(const Spec& spec) {
  // Data that `prepare` makes in place differ from case to case, so they cannot be compared.
  if (works_in_place(spec.prepare, "case_dir")) return;
  std::vector<std::string> patterns = spec.inputs;
  if (spec.kernel) append(patterns, spec.kernel->data_files());
  for (const Verification& verification : spec.verifications) {
    for (const auto& [key, value] : verification.settings) {
      if (key == "golden" || key == "baseline") patterns.push_back(value);
    }
  }
  for (const std::string& pattern : patterns) {
    for (const std::string& name : files_matching(spec, pattern)) add_file(spec, name);
  }
}

void Fingerprint::add_code(const Spec& spec, const std::string& tuning_folder) {
  for (const Command& command : spec.commands()) {
    if (command[0].find('/') != std::string::npos) continue;
    const std::vector<std::string> found = find_programs(command[0]);
    if (!found.empty() && !fs::equivalent(found[0], own_executable()))
      parts_[part_of_file(command[0])] = checksum_of_file(found[0]);
  }
  const bool builds_in_place = works_in_place(spec.build, "build_dir");
  const bool may_write_code = builds_in_place || works_in_place(spec.prepare, "case_dir");
  for (const UsedFile& file : used_files(spec, tuning_folder)) {
    // A build in place changes the program with every configuration, so Step compares its products
    // instead.
    if (builds_in_place && file.kind == UsedFile::Kind::binary) continue;
    if (parts_.contains(part_of_file(file.name))) continue;
    if (file.is_whole_word && file.is_code() && !may_write_code) {
      add_file(spec, file.name);
      continue;
    }
    const std::string path = fs::path(spec.folder) / file.name;
    mentioned_.push_back({part_of_file(file.name), path, stamp_of_file(path),
                          checksum_of_file(path),
                          file.kind == UsedFile::Kind::source && !may_write_code});
  }
}

std::vector<std::string> Fingerprint::changes_since(const Bindings& stored) const {
  Bindings all = parts_;
  for (const MentionedFile& file : mentioned_) all[file.part] = file.checksum;
  std::vector<std::string> changed;
  for (const auto& [part, checksum] : all) {
    // A journal may have only the start of a large file's checksum, which covers a sample of it.
    const auto old = stored.find(part);
    if (old != stored.end() && !checksum.starts_with(old->second)) changed.push_back(part);
  }
  return changed;
}

void Fingerprint::continue_from(const Bindings& stored) {
  for (const MentionedFile& file : mentioned_) {
    if (stored.contains(file.part)) parts_[file.part] = file.checksum;
  }
  parts_.insert(stored.begin(), stored.end());
}

bool Fingerprint::review(bool has_run_a_trial) {
  bool has_changed = false;
  std::erase_if(mentioned_, [&](const MentionedFile& file) {
    if (stamp_of_file(file.path) == file.stamp) {
      if (has_run_a_trial) has_changed |= parts_.emplace(file.part, file.checksum).second;
      return false;
    }
    // If a source file changed, a person has edited it. Its old checksum is kept, so that the next
    // tuning notices.
    if (!file.is_only_edited_by_people) has_changed |= parts_.erase(file.part) > 0;
    return true;
  });
  return has_changed;
}

}  // namespace accelkit::tune
