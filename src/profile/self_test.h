// Whether a back end works here, found by recording a program that only starts the driver.
#pragma once

#include "profile/backend.h"

namespace accelkit {

struct SelfTestResult {
  std::vector<std::string> found;  // devices, or a vendor's tool
  std::string problem;             // and how to mend it; empty if it works
};

// `program` is a command that calls run_self_test_program().
SelfTestResult run_self_test(const Backend& backend, const Command& program);

// Returns the exit status.
int run_self_test_program(const Backend& backend);

}  // namespace accelkit
