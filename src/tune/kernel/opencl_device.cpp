#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <utility>

#include "base/paths.h"
#include "base/system_files.h"
#include "base/text.h"
#include "place/allowance.h"
#include "place/placement.h"
#include "tune/kernel/device.h"
#include "tune/kernel/opencl_abi.h"

namespace accelkit::tune::kernel {
namespace {

using Role = Argument::Role;
using ProgramHandle = std::shared_ptr<_cl_program>;

// PoCL compiles a work-group function for each local size, and another from this global size on.
constexpr size_t pocl_large_grid = 65'535;

// NVIDIA's driver gives the size of the first-level caches, so no GPU's answer is relied on.
constexpr size_t least_clearing_bytes = 256 << 20;

opencl::Functions load_library() {
  void* library = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (library == nullptr)
    throw Error("there is no libOpenCL.so.1; install ocl-icd-libopencl1 (apt) or ocl-icd (conda)");
  opencl::Functions functions;
#define ACCELKIT_BIND(name, ...) require_function(library, "libOpenCL.so.1", #name, functions.name);
  ACCELKIT_OPENCL_FUNCTIONS(ACCELKIT_BIND)
#undef ACCELKIT_BIND
  return functions;
}

const opencl::Functions& cl() {
  static const opencl::Functions functions = load_library();
  return functions;
}

void check(opencl::Status status, std::string_view action) {
  if (status == 0) return;
#define ACCELKIT_NAME(name, value) {value, #name},
  static const std::map<opencl::Status, const char*> names{ACCELKIT_OPENCL_STATUSES(ACCELKIT_NAME)};
#undef ACCELKIT_NAME
  throw Error("{} failed with {}", action,
              names.contains(status) ? names.at(status) : fmt::format("OpenCL's error {}", status));
}

// Calls a function whose last parameter receives its status.
template <class Create, class... Arguments>
auto create(std::string_view action, Create function, Arguments... arguments) {
  opencl::Status status = 0;
  const auto handle = function(arguments..., &status);
  check(status, action);
  return handle;
}

template <class Number, class Query, class... Arguments>
Number number_from(Query query, Arguments... arguments) {
  Number number{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles.
  check(query(arguments..., sizeof number, static_cast<void*>(&number), nullptr), "a query");
  return number;
}

// Returns an empty text if the driver has no answer.
template <class Query, class... Arguments>
std::string text_from(Query query, Arguments... arguments) {
  size_t bytes = 0;
  if (query(arguments..., 0, nullptr, &bytes) != 0) return "";
  std::string text(bytes, '\0');
  query(arguments..., bytes, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

std::string platform_name_of(opencl::Device device) {
  return text_from(
      cl().clGetPlatformInfo,
      number_from<opencl::Platform>(cl().clGetDeviceInfo, device, opencl::device_platform),
      opencl::platform_name);
}

bool has_type(opencl::Device device, uint64_t type) {
  return (number_from<uint64_t>(cl().clGetDeviceInfo, device, opencl::device_type) & type) != 0;
}

std::vector<opencl::Device> list_devices(std::optional<int> only_platform) {
  constexpr uint32_t most = 64;
  std::array<opencl::Platform, most> platforms{};
  cl().clGetPlatformIDs(most, platforms.data(), nullptr);
  std::vector<opencl::Device> all;
  for (int index = 0; index < std::ssize(platforms) && platforms.at(index) != nullptr; ++index) {
    if (only_platform.value_or(index) != index) continue;
    std::array<opencl::Device, most> devices{};
    cl().clGetDeviceIDs(platforms.at(index), opencl::type_all, most, devices.data(), nullptr);
    all.insert(all.end(), devices.begin(), std::ranges::find(devices, nullptr));
  }
  return all;
}

opencl::Device find_device(const Kernel& kernel) {
  const std::vector<opencl::Device> devices = list_devices(kernel.platform);
  if (devices.empty() && kernel.platform)
    throw Error("OpenCL has no device on platform {}", *kernel.platform);
  if (devices.empty()) {
    throw Error(
        "OpenCL has no device; install your vendor's driver or, for the CPU, pocl-opencl-icd (apt) "
        "or pocl (conda)");
  }
  if (kernel.device.empty()) {
    const auto gpu = std::ranges::find_if(
        devices, [](opencl::Device device) { return has_type(device, opencl::type_gpu); });
    return gpu == devices.end() ? devices.front() : *gpu;
  }
  std::vector<std::string> names;
  for (const opencl::Device device : devices) {
    names.push_back(fmt::format("{}: {}", platform_name_of(device),
                                text_from(cl().clGetDeviceInfo, device, opencl::device_name)));
  }
  return devices[choose_device(kernel.device, names)];
}

// The driver checks only an argument's size, and would take the bits of a float for an int.
void check_type(const Argument& argument, const std::string& declared) {
  constexpr std::array reals{"half", "float", "double"};
  constexpr std::array integers{"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"};
  const bool is_real = std::ranges::count(reals, declared) > 0;
  const bool is_integer = std::ranges::count(integers, declared) > 0;
  const bool is_scalar = argument.role == Role::scalar;
  if (is_scalar ? declared.ends_with('*') || (argument.type.is_integer() ? is_real : is_integer)
                : is_real || is_integer) {
    throw Error("{} is a {} of {}, but the kernel takes {} there", argument.name,
                is_scalar ? "scalar" : "buffer", argument.type.name(), declared);
  }
}

class OpenclFunction : public Function {
 public:
  OpenclFunction(opencl::Device device, opencl::Queue queue, ProgramHandle program,
                 const std::string& name)
      : device_(device), queue_(queue), program_(std::move(program)) {
    opencl::Status status = 0;
    kernel_ = {cl().clCreateKernel(program_.get(), name.c_str(), &status),
               [](opencl::Kernel kernel) {
                 if (kernel != nullptr) cl().clReleaseKernel(kernel);
               }};
    if (status == 0) return;
    const std::string others =
        text_from(cl().clGetProgramInfo, program_.get(), opencl::kernel_names);
    throw Error("there is no kernel {}{}", name,
                others.empty() ? "" : ", only " + join(split(others, ';'), ", "));
  }

  void bind(std::vector<Operand> operands, const Geometry& geometry) override {
    const auto count =
        number_from<uint32_t>(cl().clGetKernelInfo, kernel_.get(), opencl::argument_count);
    if (count != operands.size())
      throw Error("the kernel takes {} arguments, but is given {}", count, operands.size());
    for (uint32_t index = 0; index < count; ++index) set_argument(index, operands[index]);
    geometry_ = geometry;
    check_limits();
  }

  double launch() override { return run(geometry_.global); }

  // As few work-groups run as make PoCL compile the same function as for the whole launch.
  void finish_build() override {
    Extent global = geometry_.global;
    for (size_t i = 0; geometry_.local && i < global.size(); ++i) {
      const size_t local = geometry_.local->at(i);
      global.at(i) =
          global.at(i) < pocl_large_grid ? local : (pocl_large_grid + local - 1) / local * local;
    }
    run(global);
  }

 private:
  void set_argument(uint32_t index, const Operand& operand) {
    const Argument& argument = *operand.argument;
    check_type(argument,
               text_from(cl().clGetKernelArgInfo, kernel_.get(), index, opencl::argument_type));
    const auto set = [&](size_t bytes, const void* value) {
      check(cl().clSetKernelArg(kernel_.get(), index, bytes, value), "passing " + argument.name);
    };
    if (argument.role == Role::scalar) return set(operand.bytes.size(), operand.bytes.data());
    if (argument.role == Role::local) return set(operand.local_bytes, nullptr);
    set(sizeof operand.buffer, static_cast<const void*>(&operand.buffer));
  }

  // A driver gives no reason when it refuses a launch, and PoCL aborts for lack of local memory.
  void check_limits() const {
    const auto most_items =
        number_from<size_t>(cl().clGetDeviceInfo, device_, opencl::device_group_size);
    if (geometry_.group_size() > most_items)
      throw Error("a work-group has {} items, but the device allows {}", geometry_.group_size(),
                  most_items);
    const auto needed = number_from<uint64_t>(cl().clGetKernelWorkGroupInfo, kernel_.get(), device_,
                                              opencl::kernel_local_memory);
    const auto most =
        number_from<uint64_t>(cl().clGetDeviceInfo, device_, opencl::device_local_memory);
    if (needed > most)
      throw Error("it needs {} bytes of local memory, but the device has {}", needed, most);
  }

  double run(const Extent& global) {
    opencl::Event event = nullptr;
    check(cl().clEnqueueNDRangeKernel(
              queue_, kernel_.get(), geometry_.dimensions, nullptr, global.data(),
              geometry_.local ? geometry_.local->data() : nullptr, 0, nullptr, &event),
          "the launch");
    const std::shared_ptr<_cl_event> owner(event, cl().clReleaseEvent);
    check(cl().clWaitForEvents(1, &event), "the kernel");
    const auto time = [&](uint32_t which) {
      return number_from<uint64_t>(cl().clGetEventProfilingInfo, event, which);
    };
    return static_cast<double>(
               static_cast<int64_t>(time(opencl::command_end) - time(opencl::command_start))) /
           1e6;
  }

  opencl::Device device_;
  opencl::Queue queue_;
  ProgramHandle program_;
  std::shared_ptr<_cl_kernel> kernel_;
  Geometry geometry_;
};

// The context and the queue last as long as the process.
class OpenclDevice : public Device {
 public:
  explicit OpenclDevice(const Kernel& kernel)
      : device_(find_device(kernel)),
        is_pocl_(platform_name_of(device_) == "Portable Computing Language"),
        context_(create("making a context", cl().clCreateContext, nullptr, 1, &device_, nullptr,
                        nullptr)),
        queue_(create("making a queue", cl().clCreateCommandQueue, context_, device_,
                      opencl::queue_profiling)) {}

  [[nodiscard]] std::string identity() const override {
    return text_from(cl().clGetDeviceInfo, device_, opencl::device_name) + ' ' +
           text_from(cl().clGetDeviceInfo, device_, opencl::driver_version);
  }

  [[nodiscard]] bool compiles_at_launch() const override { return is_pocl_; }
  [[nodiscard]] bool is_host() const override { return has_type(device_, opencl::type_cpu); }

  // Linux often wakes two of PoCL's threads on one CPU, which doubles a short kernel's time.
  // POCL_AFFINITY would bind them too, but to the first CPUs and not to those that we were given.
  void prepare_for_timing() override {
    if (!is_pocl_ || !is_host()) return;
    std::vector<std::string> threads = names_in("/proc/self/task");
    std::erase(threads, std::to_string(getpid()));
    const Numbers cpus = place::own_cpus();
    if (threads.size() < cpus.size()) return;
    for (size_t i = 0; i < threads.size(); ++i)
      place::bind_thread(std::stoi(threads[i]), {cpus[i % cpus.size()]});
  }

  // To give a binary, PoCL would also compile every kernel for unknown local sizes, which takes
  // longer than all the rest. So its own cache holds the build.
  Binary compile(const Source& source) override {
    latest_ = {source.identity, from_source(source)};
    if (is_pocl_) return {};
    opencl::Program program = latest_.second.get();
    std::string image(number_from<size_t>(cl().clGetProgramInfo, program, opencl::binary_sizes),
                      '\0');
    char* start = image.data();
    check(cl().clGetProgramInfo(program, opencl::binaries, sizeof start, static_cast<void*>(&start),
                                nullptr),
          "reading the binary");
    return {std::move(image)};
  }

  std::unique_ptr<Function> load(const Source& source, const Binary& binary) override {
    ProgramHandle program = latest_.first == source.identity ? latest_.second
                            : binary.image.empty()           ? from_source(source)
                                                             : from_image(source, binary.image);
    return std::make_unique<OpenclFunction>(device_, queue_, std::move(program), source.name);
  }

  Memory allocate(size_t bytes) override {
    return {create(fmt::format("allocating {} bytes", bytes), cl().clCreateBuffer, context_,
                   opencl::read_write, bytes, nullptr),
            cl().clReleaseMemObject};
  }

  void read(void* buffer, std::span<char> host) override {
    check(cl().clEnqueueReadBuffer(queue_, static_cast<opencl::Buffer>(buffer), 1, 0, host.size(),
                                   host.data(), 0, nullptr, nullptr),
          "reading a buffer");
  }

  void write(void* buffer, std::string_view host) override {
    check(cl().clEnqueueWriteBuffer(queue_, static_cast<opencl::Buffer>(buffer), 1, 0, host.size(),
                                    host.data(), 0, nullptr, nullptr),
          "writing a buffer");
  }

  // Drivers write a long pattern far more quickly than single bytes.
  void fill(void* buffer, unsigned char byte, size_t bytes) override {
    std::array<unsigned char, 16> pattern{};
    pattern.fill(byte);
    check(cl().clEnqueueFillBuffer(queue_, static_cast<opencl::Buffer>(buffer), pattern.data(),
                                   std::gcd(bytes, pattern.size()), 0, bytes, 0, nullptr, nullptr),
          "filling a buffer");
    check(cl().clFinish(queue_), "filling a buffer");
  }

  [[nodiscard]] size_t bytes_that_clear_the_cache() const override {
    const auto size = [&](uint32_t which) {
      return number_from<uint64_t>(cl().clGetDeviceInfo, device_, which);
    };
    return std::min(std::max(2 * size(opencl::device_cache_size), least_clearing_bytes),
                    size(opencl::device_largest_buffer));
  }

 private:
  ProgramHandle built(opencl::Program created, const Source& source) {
    ProgramHandle program(created, cl().clReleaseProgram);
    // Drivers split the options at blanks, and differ in what quotes do.
    std::string folder = std::filesystem::path(source.path).parent_path();
    if (folder.find_first_of(" \t\"") != std::string::npos)
      folder = as_list_entry(std::filesystem::absolute(folder) / ".", "OpenCL's options", " \t\"");
    const std::string options = fmt::format(
        "-cl-kernel-arg-info -I {} {}", folder.empty() ? "." : folder, join(source.options, " "));
    const opencl::Status status =
        cl().clBuildProgram(created, 1, &device_, options.c_str(), nullptr, nullptr);
    if (status == opencl::build_failure)
      throw CompileError(
          text_from(cl().clGetProgramBuildInfo, created, device_, opencl::build_log));
    check(status, "the build");
    return program;
  }

  ProgramHandle from_source(const Source& source) {
    const char* text = source.text.c_str();
    return built(
        create("making a program", cl().clCreateProgramWithSource, context_, 1, &text, nullptr),
        source);
  }

  ProgramHandle from_image(const Source& source, const std::string& image) {
    const auto* start = reinterpret_cast<const unsigned char*>(image.data());
    const size_t bytes = image.size();
    return built(create("loading the binary", cl().clCreateProgramWithBinary, context_, 1, &device_,
                        &bytes, &start, nullptr),
                 source);
  }

  opencl::Device device_;
  bool is_pocl_;
  opencl::Context context_;
  opencl::Queue queue_;
  // The source that was compiled last is known by its identity, and need not be loaded.
  std::pair<std::string, ProgramHandle> latest_;
};

}  // namespace

std::unique_ptr<Device> open_opencl_device(const Kernel& kernel) {
  return std::make_unique<OpenclDevice>(kernel);
}

}  // namespace accelkit::tune::kernel
