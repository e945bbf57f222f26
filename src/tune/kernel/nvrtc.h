#pragma once

#include "tune/kernel/cuda_abi.h"
#include "tune/kernel/device.h"

namespace accelkit::tune::kernel {

// NVIDIA's compiler library, set up for one kind of GPU. It needs no context.
class Nvrtc {
 public:
  // The version is the driver's, as in 12080, and the capability the GPU's, as in 90. Throws Error.
  Nvrtc(int driver_version, int capability);

  [[nodiscard]] const std::string& identity() const { return identity_; }

  // Throws CompileError, or another Error.
  [[nodiscard]] Binary compile(const Source& source) const;

 private:
  void check(cuda_abi::Status status) const;
  [[nodiscard]] std::string architecture_for(int capability) const;
  [[nodiscard]] std::vector<std::string> options_for(const Source& source) const;

  cuda_abi::NvrtcFunctions nvrtc_;
  std::string architecture_;
  std::string identity_;
  std::vector<std::string> toolkit_includes_;
};

}  // namespace accelkit::tune::kernel
