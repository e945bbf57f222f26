#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <utility>

#include "tune/kernel/nvrtc.h"

namespace accelkit::tune::kernel {
namespace {

using Role = Argument::Role;
using cuda_abi::Address;

// On an idle GPU, the time between two events would include the host's launch, which takes longer
// than a short kernel. This kernel keeps the GPU busy for about 50 us, until all three are queued.
constexpr const char* delay_kernel = R"(extern "C" __global__ void accelkit_delay() {
  for (const long long start = clock64(); clock64() - start < 100000;) {}
})";

cuda_abi::DriverFunctions load_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr)
    throw Error("there is no libcuda.so.1; it comes with NVIDIA's driver, on a node with a GPU");
  cuda_abi::DriverFunctions functions;
#define ACCELKIT_BIND(name, ...) require_function(library, "libcuda.so.1", #name, functions.name);
  ACCELKIT_DRIVER_FUNCTIONS(ACCELKIT_BIND)
#undef ACCELKIT_BIND
  accelkit::bind(library, "cuFuncGetParamInfo", functions.cuFuncGetParamInfo);
  if (!accelkit::bind(library, "cuEventElapsedTime_v2", functions.cuEventElapsedTime_v2))
    require_function(library, "libcuda.so.1", "cuEventElapsedTime",
                     functions.cuEventElapsedTime_v2);
  return functions;
}

const cuda_abi::DriverFunctions& cu() {
  static const cuda_abi::DriverFunctions functions = load_driver();
  return functions;
}

void check(cuda_abi::Status status, std::string_view action) {
  if (status == 0) return;
  const char* text = nullptr;
  cu().cuGetErrorString(status, &text);
  throw Error("{} failed: {} (CUDA's error {})", action, text == nullptr ? "unknown" : text,
              status);
}

// Calls a function whose first parameter receives its result.
template <class Result, class... Parameters, class... Arguments>
Result result_of(std::string_view action, cuda_abi::Status (*function)(Result*, Parameters...),
                 Arguments... arguments) {
  Result result{};
  check(function(&result, arguments...), action);
  return result;
}

int attribute_of(int device, int attribute) {
  return result_of("a query", cu().cuDeviceGetAttribute, attribute, device);
}

int find_device(const std::string& choice) {
  check(cu().cuInit(0), "starting CUDA");
  std::vector<int> devices;
  std::vector<std::string> names;
  for (int ordinal = 0; ordinal < result_of("a query", cu().cuDeviceGetCount); ++ordinal) {
    devices.push_back(result_of("a query", cu().cuDeviceGet, ordinal));
    std::array<char, 256> name{};
    check(cu().cuDeviceGetName(name.data(), name.size() - 1, devices.back()), "a query");
    names.emplace_back(name.data());
  }
  if (devices.empty()) throw Error("NVIDIA's driver has no GPU; see `nvidia-smi`");
  return devices[choose_device(choice, names)];
}

struct LoadedKernel {
  explicit LoadedKernel(const Binary& binary)
      : module(result_of("loading the binary", cu().cuModuleLoadData, binary.image.c_str()),
               cu().cuModuleUnload),
        function(result_of("finding the kernel", cu().cuModuleGetFunction, module.get(),
                           binary.symbol.c_str())) {}

  std::shared_ptr<CUmod_st> module;
  cuda_abi::Function function;
};

// All work goes to the default stream, which runs it in order.
class Stopwatch {
 public:
  explicit Stopwatch(const Binary& delay)
      : delay_(delay),
        start_(result_of("making an event", cu().cuEventCreate, 0)),
        end_(result_of("making an event", cu().cuEventCreate, 0)) {}

  void start() const {
    check(cu().cuLaunchKernel(delay_.function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr),
          "the launch");
    check(cu().cuEventRecord(start_, nullptr), "the launch");
  }

  [[nodiscard]] double stop() const {
    check(cu().cuEventRecord(end_, nullptr), "the kernel");
    check(cu().cuEventSynchronize(end_), "the kernel");
    return result_of("timing", cu().cuEventElapsedTime_v2, start_, end_);
  }

 private:
  LoadedKernel delay_;
  cuda_abi::Event start_;
  cuda_abi::Event end_;
};

class CudaFunction : public Function {
 public:
  CudaFunction(int device, const Binary& binary, const Stopwatch& stopwatch)
      : device_(device), kernel_(binary), stopwatch_(stopwatch) {}

  void bind(std::vector<Operand> operands, const Geometry& geometry) override {
    for (const Operand& operand : operands) {
      if (operand.argument->role == Role::symbol) write_symbol(operand);
    }
    std::erase_if(operands,
                  [](const Operand& operand) { return operand.argument->role == Role::symbol; });
    operands_ = std::move(operands);
    check_parameters();
    pointers_.clear();
    for (Operand& operand : operands_) {
      pointers_.push_back(operand.argument->role == Role::scalar
                              ? static_cast<void*>(operand.bytes.data())
                              : static_cast<void*>(&operand.buffer));
    }
    set_sizes(geometry);
  }

  double launch() override {
    stopwatch_.start();
    check(cu().cuLaunchKernel(kernel_.function, grid_[0], grid_[1], grid_[2], block_[0], block_[1],
                              block_[2], shared_bytes_, nullptr, pointers_.data(), nullptr),
          "the launch");
    return stopwatch_.stop();
  }

 private:
  [[nodiscard]] size_t attribute(int which) const {
    return result_of("a query", cu().cuFuncGetAttribute, which, kernel_.function);
  }

  void write_symbol(const Operand& operand) const {
    const std::string& name = operand.argument->name;
    Address address = 0;
    size_t bytes = 0;
    check(cu().cuModuleGetGlobal_v2(&address, &bytes, kernel_.module.get(), name.c_str()),
          "finding the symbol " + name);
    if (operand.bytes.size() > bytes)
      throw Error("the symbol {} has {} bytes, but is given {}", name, bytes, operand.bytes.size());
    check(cu().cuMemcpyHtoD_v2(address, operand.bytes.data(), operand.bytes.size()),
          "writing " + name);
  }

  // A launch reads as many arguments, and as many bytes of each, as the kernel declares.
  void check_parameters() const {
    if (cu().cuFuncGetParamInfo == nullptr) return;
    std::vector<size_t> sizes;
    cuda_abi::Status status = 0;
    for (size_t offset = 0, bytes = 0;
         (status = cu().cuFuncGetParamInfo(kernel_.function, sizes.size(), &offset, &bytes)) == 0;)
      sizes.push_back(bytes);
    if (status != cuda_abi::invalid_value) return;
    if (sizes.size() != operands_.size())
      throw Error("the kernel takes {} arguments, but is given {}", sizes.size(), operands_.size());
    for (size_t i = 0; i < sizes.size(); ++i) {
      const Argument& argument = *operands_[i].argument;
      const size_t given = argument.role == Role::scalar ? argument.type.bytes : sizeof(Address);
      if (given != sizes[i])
        throw Error("{} has {} bytes, but the kernel takes {} there", argument.name, given,
                    sizes[i]);
    }
  }

  void set_sizes(const Geometry& geometry) {
    if (const size_t most = attribute(cuda_abi::most_threads); geometry.group_size() > most)
      throw Error("a block has {} threads, but the device allows this kernel {}",
                  geometry.group_size(), most);
    const size_t needed = attribute(cuda_abi::static_shared_memory) + geometry.shared_bytes;
    if (const size_t most = attribute_of(device_, cuda_abi::device_shared_memory); needed > most)
      throw Error("it needs {} bytes of shared memory, but the device has {}", needed, most);
    shared_bytes_ = geometry.shared_bytes;
    // A kernel gets more than 48 kB only if it asks.
    if (shared_bytes_ > attribute(cuda_abi::dynamic_shared_memory)) {
      check(cu().cuFuncSetAttribute(kernel_.function, cuda_abi::dynamic_shared_memory,
                                    static_cast<int>(shared_bytes_)),
            "asking for shared memory");
    }
    for (size_t i = 0; i < grid_.size(); ++i) {
      block_.at(i) = geometry.local.value().at(i);
      const size_t blocks = geometry.global.at(i) / block_.at(i);
      if (blocks > INT_MAX) throw Error("a grid of {} blocks is too large", blocks);
      grid_.at(i) = blocks;
    }
  }

  int device_;
  LoadedKernel kernel_;
  const Stopwatch& stopwatch_;
  std::vector<Operand> operands_;
  std::vector<void*> pointers_;  // They point into the operands.
  std::array<unsigned, 3> grid_{};
  std::array<unsigned, 3> block_{};
  unsigned shared_bytes_ = 0;
};

class CudaDevice : public Device {
 public:
  explicit CudaDevice(const Kernel& kernel)
      : device_(find_device(kernel.device)),
        nvrtc_(result_of("a query", cu().cuDriverGetVersion),
               10 * attribute_of(device_, cuda_abi::capability_major) +
                   attribute_of(device_, cuda_abi::capability_minor)) {}

  [[nodiscard]] std::string identity() const override { return nvrtc_.identity(); }

  Binary compile(const Source& source) override { return nvrtc_.compile(source); }

  std::unique_ptr<Function> load(const Source& /*source*/, const Binary& binary) override {
    return std::make_unique<CudaFunction>(device_, binary, start_context());
  }

  Memory allocate(size_t bytes) override {
    start_context();
    const Address address =
        result_of(fmt::format("allocating {} bytes", bytes), cu().cuMemAlloc_v2, bytes);
    return {std::bit_cast<void*>(address),
            [](void* buffer) { cu().cuMemFree_v2(address_of(buffer)); }};
  }

  void read(void* buffer, std::span<char> host) override {
    check(cu().cuMemcpyDtoH_v2(host.data(), address_of(buffer), host.size()), "reading a buffer");
  }

  void write(void* buffer, std::string_view host) override {
    check(cu().cuMemcpyHtoD_v2(address_of(buffer), host.data(), host.size()), "writing a buffer");
  }

  void fill(void* buffer, unsigned char byte, size_t bytes) override {
    check(cu().cuMemsetD8_v2(address_of(buffer), byte, bytes), "filling a buffer");
  }

  [[nodiscard]] size_t bytes_that_clear_the_cache() const override {
    return 2 * static_cast<size_t>(attribute_of(device_, cuda_abi::cache_size));
  }

 private:
  static Address address_of(void* buffer) { return reinterpret_cast<uintptr_t>(buffer); }

  // A context takes hundreds of megabytes on the GPU, so a worker that only builds makes none.
  const Stopwatch& start_context() {
    if (stopwatch_) return *stopwatch_;
    try {
      check(cu().cuCtxSetCurrent(
                result_of("making a context", cu().cuDevicePrimaryCtxRetain, device_)),
            "making a context");
      return stopwatch_.emplace(
          nvrtc_.compile({.path = "delay.cu", .name = "accelkit_delay", .text = delay_kernel}));
    } catch (const Error& error) {
      throw FatalError("{}", error.what());
    }
  }

  int device_;
  Nvrtc nvrtc_;
  std::optional<Stopwatch> stopwatch_;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(const Kernel& kernel) {
  return std::make_unique<CudaDevice>(kernel);
}

}  // namespace accelkit::tune::kernel
