#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace accelkit {

// A unit to print in, with the decimals that keep one nanosecond or one byte visible.
struct Scale {
  std::string_view name;
  int64_t size;
  int decimals;

  bool operator==(const Scale&) const = default;
};

// These throw UsageError. Time units may be spelled out or cut short: "us", "usec", "micro".
Scale time_scale(std::string_view name);
Scale byte_scale(std::string_view name);

// "1.5s", "2ms500us" or plain nanoseconds; "2GB", "512MiB" or plain bytes. They throw UsageError.
int64_t parse_nanoseconds(std::string_view text);
int64_t parse_bytes(std::string_view text);

// Three digits in the unit that suits: "1.23 ms", "262 kB".
std::string readable_time(double nanoseconds);
std::string readable_bytes(double bytes);

// "1 launch", "2 launches".
std::string counted(int64_t count, std::string_view one, std::string_view several);

}  // namespace accelkit
