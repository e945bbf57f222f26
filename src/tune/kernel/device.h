// What the worker needs of OpenCL or CUDA. Every method throws Error.
#pragma once

#include <memory>
#include <span>

#include "base/error.h"
#include "collectors/bind.h"
#include "tune/kernel/source.h"

namespace accelkit::tune::kernel {

// The compiler has rejected the source. The message is its first error.
class CompileError : public Error {
 public:
  explicit CompileError(const std::string& log);
};

// The tuning cannot go on with any configuration.
class FatalError : public Error {
 public:
  using Error::Error;
};

struct Binary {
  std::string image;   // It is empty if the driver has a cache of its own that is quicker.
  std::string symbol;  // This is the function's name in the image.
};

// A cl_mem or a CUdeviceptr, which frees itself.
using Memory = std::shared_ptr<void>;

// An argument as one launch gets it.
struct Operand {
  const Argument* argument;
  std::string bytes = {};  // These are a scalar's value, or a symbol's contents.
  void* buffer = nullptr;
  size_t local_bytes = 0;
};

class Function {
 public:
  virtual ~Function() = default;

  // Sets the arguments and sizes of the launches that follow, if the device allows them.
  virtual void bind(std::vector<Operand> operands, const Geometry& geometry) = 0;

  // Launches the kernel, waits for it, and returns its time on the device in milliseconds.
  virtual double launch() = 0;

  // Has the driver do what it leaves until the first launch. That may overwrite the buffers.
  virtual void finish_build() {}
};

class Device {
 public:
  virtual ~Device() = default;

  // Returns the names and versions of the device and its compiler, on which a binary depends.
  [[nodiscard]] virtual std::string identity() const = 0;

  // Returns whether a build is only complete after Function::finish_build().
  [[nodiscard]] virtual bool compiles_at_launch() const { return false; }
  [[nodiscard]] virtual bool is_host() const { return false; }

  // Makes the device's times repeat well. A process that only builds does not call this.
  virtual void prepare_for_timing() {}

  virtual Binary compile(const Source& source) = 0;
  virtual std::unique_ptr<Function> load(const Source& source, const Binary& binary) = 0;

  virtual Memory allocate(size_t bytes) = 0;
  virtual void read(void* buffer, std::span<char> host) = 0;
  virtual void write(void* buffer, std::string_view host) = 0;
  virtual void fill(void* buffer, unsigned char byte, size_t bytes) = 0;

  // Returns how many bytes must be written to evict all else from the last-level cache.
  [[nodiscard]] virtual size_t bytes_that_clear_the_cache() const = 0;
};

std::unique_ptr<Device> open_opencl_device(const Kernel& kernel);
std::unique_ptr<Device> open_cuda_device(const Kernel& kernel);

template <class Pointer>
void require_function(void* library, const char* library_name, const char* name,
                      Pointer& function) {
  if (!accelkit::bind(library, name, function))
    throw Error("{} is too old: it has no {}", library_name, name);
}

// Returns the index that a spec's `device` means, which is a number or a part of a name.
size_t choose_device(const std::string& choice, const std::vector<std::string>& names);

}  // namespace accelkit::tune::kernel
