#pragma once

#include "engine/input.h"

namespace accelkit {

struct OverviewPlan {
  // With their headings, these fill one screen.
  size_t device_rows = 8;
  size_t kernel_rows = 6;
  size_t other_rows = 4;
  size_t access_rows = 5;
  size_t finding_rows = 3;

  // For a caller that wants to see each rank too, without reading it again.
  Needs more_needs = {};
  std::function<void(const Trace&)> visit = [](const Trace&) {};
};

struct Digest {
  Document document;         // its last table is the findings
  std::string steady_state;  // the sentence on the time that they judge, if there is one
};

Digest make_overview(const Input& input, const OverviewPlan& plan);

}  // namespace accelkit
