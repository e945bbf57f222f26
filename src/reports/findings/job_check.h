#pragma once

#include "base/serialization.h"
#include "reports/findings/rule.h"

namespace accelkit {

// A JobCheck that keeps a `Part` of each rank. A Part has a serialize() member.
template <class Part>
class JobCheckOf : public JobCheck {
 public:
  [[nodiscard]] std::string summarize(const Rank& rank) const final {
    const std::optional<Part> part = measure(rank);
    return part ? to_bytes(*part) : "";
  }

  void merge(std::string summary) final {
    if (!summary.empty()) add(from_bytes<Part>(std::move(summary)));
  }

 private:
  // Returns nothing for a rank that does not concern the check.
  [[nodiscard]] virtual std::optional<Part> measure(const Rank& rank) const = 0;
  virtual void add(Part part) = 0;
};

template <class Check>
std::unique_ptr<JobCheck> start() {
  return std::make_unique<Check>();
}

}  // namespace accelkit
