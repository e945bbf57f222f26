#pragma once

#include "analysis/steady_state.h"
#include "base/units.h"
#include "engine/input.h"

namespace accelkit {

// The steady state as the user's options define it. Warns if the step range is not there.
SteadyState steady_state_of(const ReportOptions& options, StoredTrace& trace,
                            const Devices& devices);

// For comparing runs or ranks. Without steps it is all their work, since one rare kernel moves the
// point from which kernels repeat.
SteadyState comparable_state(const SteadyState& steady, const StoredTrace& trace,
                             const Devices& devices);

// The parts of a sentence on which part of a rank's run was judged, and why.
struct SteadyStateNote {
  int64_t rank = 0;
  int64_t length = 0;
  int64_t start = 0;
  std::string reasons;

  [[nodiscard]] std::string text(const Job& job) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(rank, length, start, reasons);
  }
};

SteadyStateNote describe(const ReportOptions& options, const StoredTrace& trace,
                         const Devices& devices, const SteadyState& steady);

inline std::string time_text(int64_t nanoseconds) {
  return readable_time(static_cast<double>(nanoseconds));
}

}  // namespace accelkit
