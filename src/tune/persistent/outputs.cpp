#include "tune/persistent/outputs.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "tune/trials/rank_agent.h"
#include "tune/trials/verification.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;

bool has(const CheckSettings& settings, std::string_view key) {
  return std::ranges::count(settings, key, &CheckSettings::value_type::first) > 0;
}

// Returns whether the output still has only the byte that the program fills it with before a call.
bool is_unwritten(const std::string& path, const std::string& dtype) {
  if (!fs::exists(path)) throw Error("the program broke the protocol: it did not save {}", path);
  const char filler = dtype.find("int") == std::string::npos ? '\xFF' : '\xA5';
  const InputFile file(path);
  std::string piece(4096, '\0');
  uint64_t offset = 0;
  for (size_t count = 0; (count = file.read(offset, piece)) > 0; offset += count) {
    if (piece.find_first_not_of(filler) < count) return false;
  }
  // A few integers may have that value by right.
  return filler == '\xFF' || offset >= 4;
}

Verdict check_against_default(const CheckSettings& settings, const std::string& name) {
  try {
    return check(settings);
  } catch (const Error& error) {
    throw Error(
        "the default's output {} cannot verify the others: {}. An output that is read, or written "
        "only in part, must be declared as updated",
        name, error.what());
  }
}

}  // namespace

OutputChecker::OutputChecker(const Workplace& workplace)
    : workplace_(workplace),
      has_file_checks_(!std::ranges::all_of(workplace.spec.verifications,
                                            &Verification::is_for_declared_outputs)) {}

std::string OutputChecker::prefix(const std::string& dir, int rank) {
  return fmt::format("{}/{}.", dir, rank);
}

// A table that applies to no output would let the user believe in a check that is never made.
void OutputChecker::check_names(const std::vector<std::vector<protocol::Output>>& by_rank) const {
  for (const Verification& verification : workplace_.spec.verifications) {
    if (!verification.is_for_declared_outputs()) continue;
    const std::optional<std::string> name = verification.setting("output");
    size_t most = 0;
    for (const std::vector<protocol::Output>& outputs : by_rank) {
      most =
          std::max<size_t>(most, name ? std::ranges::count(outputs, *name, &protocol::Output::name)
                                      : std::ssize(outputs));
    }
    if (most == 0)
      throw Error("the spec has a [verify] table, but the program declares no output{}",
                  name ? " named " + *name : "");
    if (most > 1 && verification.setting("golden"))
      throw Error(
          "the program has several outputs, so a [verify] with a golden must name its output");
  }
}

// A table that names the output replaces those that name none.
std::vector<CheckSettings> OutputChecker::checks_for(const Saved& saved) const {
  std::vector<CheckSettings> named;
  std::vector<CheckSettings> general;
  for (const Verification& verification : workplace_.spec.verifications) {
    const std::optional<std::string> name = verification.setting("output");
    if (verification.is_for_declared_outputs() && (!name || name == saved.output.name))
      (name ? named : general)
          .push_back(filled_settings(workplace_.spec, verification, saved.bindings));
  }
  std::vector<CheckSettings> checks = named.empty() ? general : named;
  if (checks.empty()) checks.emplace_back();
  for (CheckSettings& settings : checks) {
    std::erase_if(settings, [](const auto& setting) { return setting.first == "output"; });
    settings.emplace_back("output", saved.path);
    if (!has(settings, "dtype")) settings.emplace_back("dtype", saved.output.dtype);
    if (const std::string expected = saved.path + ".expected";
        !has(settings, "golden") && fs::exists(expected))
      settings.emplace_back("golden", expected);
  }
  return checks;
}

Trial OutputChecker::check_one(const Saved& saved, bool becomes_reference) {
  if (is_unwritten(saved.path, saved.output.dtype))
    return {Outcome::wrong, "it wrote nothing to its output"};
  Trial trial{.is_verified = true};
  for (CheckSettings& settings : checks_for(saved)) {
    const bool uses_reference = !has(settings, "golden");
    if (uses_reference) {
      if (has_file_checks_) continue;
      needs_reference_ = true;
      if (becomes_reference)
        fs::copy_file(saved.path, saved.reference, fs::copy_options::overwrite_existing);
      trial.is_verified = becomes_reference || has_reference_;
      if (!trial.is_verified) continue;
      settings.emplace_back("golden", saved.reference);
    }
    const Verdict verdict =
        uses_reference ? check_against_default(settings, saved.output.name) : tune::check(settings);
    if (!verdict.passed) return {Outcome::wrong, verdict.summary};
  }
  return trial;
}

Trial OutputChecker::check(const Bindings& bindings,
                           const std::vector<std::vector<protocol::Output>>& by_rank,
                           bool is_default) {
  check_names(by_rank);
  const int ranks = std::ssize(by_rank);
  const bool becomes_reference = is_default && !has_reference_;
  const bool needed_reference = std::exchange(needs_reference_, false);
  Trial whole = verify_files(workplace_, bindings, ranks).trial;
  size_t outputs = 0;
  size_t verified = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    for (const protocol::Output& output : by_rank[rank]) {
      const Saved saved{output, prefix(bindings.at("dir"), rank) + output.name,
                        prefix(workplace_.runs(), rank) + output.name,
                        for_rank(bindings, rank, ranks, rank, workplace_.spec.devices)};
      if (whole.ok()) {
        whole = check_one(saved, becomes_reference);
        if (!whole.ok() && by_rank[rank].size() > 1) whole.detail.insert(0, output.name + ": ");
        if (!whole.ok() && ranks > 1) whole.detail.insert(0, fmt::format("rank {}: ", rank));
      }
      ++outputs;
      verified += whole.is_verified ? 1 : 0;
      fs::remove(saved.path);
      fs::remove(saved.path + ".expected");
    }
  }
  if (!whole.ok()) {
    needs_reference_ |= needed_reference;
    return whole;
  }
  has_reference_ |= becomes_reference;
  return {.is_verified = has_file_checks_ || (outputs > 0 && verified == outputs)};
}

}  // namespace accelkit::tune
