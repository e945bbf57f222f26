#include "model/spans.h"

#include <fmt/format.h>

#include <charconv>

namespace accelkit {
namespace {

// An '@' would not do, since versioned symbols and paths both contain it.
constexpr std::string_view before_file = " at ";

}  // namespace

NetworkDevice NetworkDevice::from_name(std::string_view name) {
  NetworkDevice device;
  std::from_chars(name.data(), name.data() + name.size(), device.guid, 16);
  if (const size_t space = name.find(' '); space != name.npos)
    device.model = name.substr(space + 1);
  return device;
}

std::string NetworkDevice::name() const {
  return fmt::format("{:x}{}{}", guid, model.empty() ? "" : " ", model);
}

FaultPlace FaultPlace::from_name(std::string_view name) {
  const size_t function_end = name.find(before_file);
  const size_t colon = name.rfind(':');
  if (function_end == name.npos || colon == name.npos || colon < function_end) return {name};
  const size_t file_start = function_end + before_file.size();
  FaultPlace place{name.substr(0, function_end), name.substr(file_start, colon - file_start)};
  std::from_chars(name.data() + colon + 1, name.data() + name.size(), place.line);
  return place;
}

std::string FaultPlace::name() const {
  if (file.empty() && line == no_value) return std::string(function);
  return fmt::format("{}{}{}:{}", function, before_file, file,
                     line == no_value ? "" : std::to_string(line));
}

}  // namespace accelkit
