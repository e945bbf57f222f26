#include "tune/trials/verification.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "tune/trials/full_disk.h"
#include "tune/trials/rank_agent.h"
#include "tune/trials/step.h"

namespace accelkit::tune {
namespace {

Verified verify_one(const Workplace& workplace, const Verification& verification,
                    const Bindings& bindings) {
  const Spec& spec = workplace.spec;
  if (!verification.command.empty()) {
    const Launch launch{filled(verification.command, bindings),
                        bindings.at("dir") + "/.verify.log"};
    const auto timeout = std::max<std::chrono::nanoseconds>(spec.timeout, std::chrono::minutes(10));
    const Ended ended = run_all({launch}, spec.folder, timeout, workplace.signals);
    if (!ended.failed) return {};
    const std::string detail = "the check " + describe_failure(ended, launch.log, timeout);
    return {workplace.failure(Outcome::wrong, detail, launch.log), true};
  }
  const CheckSettings settings = filled_settings(spec, verification, bindings);
  const Verdict verdict = check(settings);
  if (verdict.passed) return {};
  return {{Outcome::wrong, verdict.summary}, false, is_output_cut_short(settings, verdict)};
}

bool is_by_rank(const Verification& verification) {
  std::vector<std::string> words = verification.command;
  for (const auto& [key, value] : verification.settings) words.push_back(value);
  const std::vector<std::string> names = placeholders_in(words);
  return std::ranges::count(names, "rank") + std::ranges::count(names, "device") > 0;
}

}  // namespace

CheckSettings filled_settings(const Spec& spec, const Verification& verification,
                              const Bindings& bindings) {
  CheckSettings settings = verification.settings;
  for (auto& [key, value] : settings) {
    value = filled(value, bindings);
    if (key == "golden" || key == "baseline") value = std::filesystem::path(spec.folder) / value;
  }
  return settings;
}

Verified verify_files(const Workplace& workplace, const Bindings& bindings, int ranks) {
  for (const Verification& verification : workplace.spec.verifications) {
    if (verification.is_for_declared_outputs()) continue;
    const bool names_ranks = is_by_rank(verification);
    for (int rank = 0; rank < (names_ranks ? ranks : 1); ++rank) {
      Verified verified = verify_one(workplace, verification,
                                     for_rank(bindings, rank, ranks, rank, workplace.spec.devices));
      if (verified.trial.ok()) continue;
      if (names_ranks) verified.trial.detail.insert(0, fmt::format("rank {}: ", rank));
      return verified;
    }
  }
  return {};
}

}  // namespace accelkit::tune
