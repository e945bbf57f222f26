#pragma once

#include <string>

namespace accelkit::tune::kernel {

// Acts as the persistent program of a spec with a [kernel], until the tuner needs no more trials.
void serve_trials(const std::string& spec_path, const std::string& checksum);

}  // namespace accelkit::tune::kernel
