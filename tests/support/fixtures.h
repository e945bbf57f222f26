#pragma once

#include <filesystem>

namespace accelkit {

// The path of tests/fixtures in the checkout that was built.
std::filesystem::path fixtures_folder();

}  // namespace accelkit
