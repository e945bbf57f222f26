// The few calls are declared here, since the binary must build and start without their APIs.
#include "profile/backends/probes.h"

#include <dlfcn.h>

#include <array>
#include <cstdint>

#include "base/error.h"

namespace accelkit {
namespace {

using Name = std::array<char, 1024>;

class Library {
 public:
  Library(const char* file, std::string_view advice)
      : file_(file), handle_(dlopen(file, RTLD_NOW)) {
    if (handle_ == nullptr) throw Error("there is no {}; {}", file, advice);
  }

  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    void* function = dlsym(handle_, name);
    if (function == nullptr) throw Error("{} has no {}", file_, name);
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

 private:
  const char* file_;
  void* handle_;
};

}  // namespace

std::vector<std::string> probe_cuda() {
  const Library driver("libcuda.so.1", "it comes with NVIDIA's driver, on a node with a GPU");
  if (const int error = driver.call("cuInit", 0U))
    throw Error("NVIDIA's driver found no GPU that it can use (error {}); see `nvidia-smi`", error);
  int count = 0;
  driver.call("cuDeviceGetCount", &count);
  std::vector<std::string> names;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    Name name{};
    driver.call("cuDeviceGet", &device, ordinal);
    driver.call("cuDeviceGetName", name.data(), static_cast<int>(name.size()), device);
    names.emplace_back(name.data());
  }
  return names;
}

std::vector<std::string> probe_opencl(bool with_context) {
  constexpr uint64_t cl_device_type_all = 0xffffffff;
  constexpr uint32_t cl_device_name = 0x102b;
  constexpr uint32_t most = 64;
  const Library loader("libOpenCL.so.1", "install ocl-icd-libopencl1 (apt) or ocl-icd (conda)");
  std::array<void*, most> platforms{};
  loader.call("clGetPlatformIDs", most, platforms.data(), nullptr);
  std::vector<std::string> names;
  for (void* platform : platforms) {
    std::array<void*, most> devices{};
    if (platform != nullptr)
      loader.call("clGetDeviceIDs", platform, cl_device_type_all, most, devices.data(), nullptr);
    for (void* device : devices) {
      if (device == nullptr) break;
      Name name{};
      loader.call("clGetDeviceInfo", device, cl_device_name, name.size(), name.data(), nullptr);
      names.emplace_back(name.data());
      if (with_context)
        loader.call<void*>("clCreateContext", nullptr, 1U, &device, nullptr, nullptr, nullptr);
    }
  }
  if (names.empty()) {
    throw Error(
        "OpenCL has no device; install your vendor's driver or, for the CPU, pocl-opencl-icd (apt) "
        "or pocl (conda)");
  }
  return names;
}

}  // namespace accelkit
