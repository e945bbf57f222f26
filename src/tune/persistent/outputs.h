#pragma once

#include "tune/persistent/protocol.h"
#include "tune/trials/workplace.h"

namespace accelkit::tune {

// Verifies the outputs that a persistent program declares. An output that has no golden file and
// no expected value is compared with the default configuration's, which is called the reference.
class OutputChecker {
 public:
  explicit OutputChecker(const Workplace& workplace);

  // Returns what the names of a rank's files begin with.
  static std::string prefix(const std::string& dir, int rank);

  // Returns whether the spec has verifications that verify_files() runs.
  [[nodiscard]] bool has_file_checks() const { return has_file_checks_; }

  // This is true until a trial has shown that no output needs the reference.
  [[nodiscard]] bool needs_reference() const { return needs_reference_; }
  [[nodiscard]] bool has_reference() const { return has_reference_; }
  void forget_reference() { has_reference_ = false; }

  // Checks and removes the files of each rank's outputs, or keeps them as the reference if these
  // are the default's and there is none yet. Throws Error if the spec does not suit the outputs.
  Trial check(const Bindings& bindings, const std::vector<std::vector<protocol::Output>>& by_rank,
              bool is_default);

 private:
  struct Saved {
    protocol::Output output;
    std::string path;
    std::string reference;
    Bindings bindings;  // The rank's own.
  };

  void check_names(const std::vector<std::vector<protocol::Output>>& by_rank) const;
  [[nodiscard]] std::vector<CheckSettings> checks_for(const Saved& saved) const;
  Trial check_one(const Saved& saved, bool becomes_reference);

  const Workplace& workplace_;
  bool has_file_checks_;
  bool needs_reference_ = true;
  bool has_reference_ = false;
};

}  // namespace accelkit::tune
