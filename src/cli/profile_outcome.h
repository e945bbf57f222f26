#pragma once

#include "profile/profile.h"

namespace accelkit {

// These tell why a program cannot run, and return the status that a shell gives then; else 0.
int check_program(const std::string& name);
int check_start(const Ending& ending, const std::string& program);

// Prints the tool's report to stderr, unless `quiet`, and always what was lost.
void print_outcome(const ProfileResult& result, const ProfileRequest& request, bool quiet);

}  // namespace accelkit
