// The vocabulary of Kind::span, and of the places of page faults, which readers, reports and
// exports share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/column.h"

namespace accelkit {

// The values of Ref::category.
namespace span_category {
inline constexpr std::string_view openmp = "OpenMP";
inline constexpr std::string_view openacc = "OpenACC";
inline constexpr std::string_view system_call = "System call";
inline constexpr std::string_view cublas = "cuBLAS";
inline constexpr std::string_view cudnn = "cuDNN";
inline constexpr std::string_view ucx = "UCX";

// A sampling period of an InfiniBand port. Its name is a NetworkDevice's, and its Value::result is
// the ticks per millisecond in which the port had data and could not send it.
inline constexpr std::string_view send_waits = "InfiniBand send waits";
}  // namespace span_category

// A network adapter or switch, whose name is like "b8cef60300a1b2c4 ConnectX-6".
struct NetworkDevice {
  static NetworkDevice from_name(std::string_view name);
  [[nodiscard]] std::string name() const;

  uint64_t guid = 0;
  std::string_view model = {};  // A switch has none.
};

// The code that caused a page fault on the host, whose name is like "main at solver.cu:12".
struct FaultPlace {
  static FaultPlace from_name(std::string_view name);
  [[nodiscard]] std::string name() const;

  std::string_view function;
  std::string_view file = {};
  int64_t line = no_value;
};

}  // namespace accelkit
