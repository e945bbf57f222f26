#pragma once

#include "tune/kernel/device.h"

namespace accelkit::tune::kernel {

// A kernel's argument, if it is in the device's memory.
struct Buffer {
  const Argument* argument;
  std::string identity = {};  // It changes whenever the size or the contents do.
  size_t bytes = 0;
  Memory memory = {};
  std::string contents = {};  // An output has none.
  std::string expected = {};  // It is empty if the tuner knows the right result, or nobody does.
};

// Keeps the arguments' memory from trial to trial. The methods throw Error.
class Buffers {
 public:
  Buffers(const Kernel& kernel, Device& device);

  // Makes those buffers anew that have another size or other contents in this configuration.
  void update(const Configuration& configuration);

  // Gives the buffers with this role their contents. Outputs get a value that no kernel computes.
  void reset(Argument::Role role);
  void reset_all();

  [[nodiscard]] std::vector<Operand> operands(const KernelFunction& function,
                                              const Configuration& configuration) const;

  // There is one for each argument. That of a scalar, of local memory or of a symbol has no memory.
  std::vector<Buffer>& all() { return buffers_; }

 private:
  void update(Buffer& buffer, const Configuration& configuration);
  void reset(const Buffer& buffer);

  Device& device_;
  std::vector<Buffer> buffers_;
};

}  // namespace accelkit::tune::kernel
