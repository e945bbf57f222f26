// A libcuda with two GPUs, which loads real cubins and PTX. It cannot run them, so it does on the
// host what the kernel in gpu-check/tuned_scale.cu would. It notes what it does in driver.log.
#include <cuda.h>
#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <list>
#include <map>
#include <string>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr)
struct CUfunc_st {
  CUmodule module;
  std::string name;
  int dynamic_shared_bytes = 48 << 10;
};

struct CUmod_st {
  std::string image;
  std::list<CUfunc_st> functions = {};
  float offset = 0;
};

struct CUevent_st {
  double milliseconds = 0;
};

namespace {

constexpr int most_threads = 1024;
constexpr int most_shared_bytes = 227 << 10;

bool has_context = false;
bool is_broken = false;  // An illegal access makes every later call in the context fail.
double clock_milliseconds = 0;
std::map<CUdeviceptr, size_t> allocations;

void note(const std::string& text) {
  std::ofstream("driver.log", std::ios::app) << std::to_string(getpid()) + ' ' + text + '\n';
}

int setting(const char* name, int otherwise) {
  const char* text = getenv(name);
  return text == nullptr ? otherwise : std::stoi(text);
}

template <class Work>
CUresult in_context(Work work) {
  if (!has_context) return CUDA_ERROR_INVALID_CONTEXT;
  return is_broken ? CUDA_ERROR_ILLEGAL_ADDRESS : work();
}

template <class Work>
CUresult on_memory(CUdeviceptr address, size_t bytes, Work work) {
  return in_context([&] {
    if (!allocations.contains(address) || allocations[address] < bytes)
      return CUDA_ERROR_INVALID_VALUE;
    work(reinterpret_cast<void*>(address));
    return CUDA_SUCCESS;
  });
}

void run_scale(const CUfunc_st& function, size_t threads, void** parameters) {
  const int fault = std::stoi(function.name.substr(function.name.find("ILi") + 3));
  float* y = *static_cast<float**>(parameters[0]);
  float* x = *static_cast<float**>(parameters[1]);
  const size_t count =
      fault == 1 ? 0 : std::min<size_t>(threads, *static_cast<int*>(parameters[3]));
  for (size_t i = 0; i < count; ++i) {
    y[i] = *static_cast<float*>(parameters[2]) * x[i] + function.module->offset;
    if (fault == 2) x[i] = 0;
  }
  is_broken = fault == 3;
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  return CUDA_SUCCESS;
}

// NVRTC asks the driver for its cache of builds, and crashes if a driver lacks this function.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDriverGetVersion(int* version) {
  *version = setting("DOUBLE_DRIVER_VERSION", CUDA_VERSION);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "an illegal memory access was encountered"
                                              : "another error";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 2;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int bytes, CUdevice device) {
  snprintf(name, bytes, device == 0 ? "Double H100" : "Double Future 9000");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const std::map<int, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device == 0 ? 9 : 50},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 20},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, most_shared_bytes}};
  *value = values.at(attribute);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  note("context " + std::to_string(device));
  *context = reinterpret_cast<CUcontext>(&has_context);
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  has_context = context != nullptr;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return in_context([&] {
    *address = reinterpret_cast<CUdeviceptr>(calloc(bytes, 1));
    allocations[*address] = bytes;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  allocations.erase(address);
  free(reinterpret_cast<void*>(address));
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr target, const void* source, size_t bytes) {
  return on_memory(target, bytes, [&](void* memory) { memcpy(memory, source, bytes); });
}

CUresult cuMemcpyDtoH(void* target, CUdeviceptr source, size_t bytes) {
  return on_memory(source, bytes, [&](void* memory) { memcpy(target, memory, bytes); });
}

CUresult cuMemsetD8(CUdeviceptr target, unsigned char byte, size_t bytes) {
  note("fill " + std::to_string(bytes));
  clock_milliseconds += 1;
  return on_memory(target, bytes, [&](void* memory) { memset(memory, byte, bytes); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&] {
    const char* bytes = static_cast<const char*>(image);
    const bool is_cubin = strncmp(bytes, ELFMAG, SELFMAG) == 0;
    if (!is_cubin && strstr(bytes, ".target sm_") == nullptr) return CUDA_ERROR_INVALID_IMAGE;
    note(is_cubin ? "load cubin" : "load PTX");
    const size_t size = is_cubin ? static_cast<const Elf64_Ehdr*>(image)->e_shoff : strlen(bytes);
    *module = new CUmod_st{{bytes, size}};
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  delete module;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  if (module->image.find(name) == std::string::npos) return CUDA_ERROR_NOT_FOUND;
  *function = &module->functions.emplace_back(CUfunc_st{module, name});
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  if (module->image.find(name) == std::string::npos) return CUDA_ERROR_NOT_FOUND;
  *address = reinterpret_cast<CUdeviceptr>(&module->offset);
  *bytes = allocations[*address] = sizeof module->offset;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  const std::map<int, int> values{
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, most_threads},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 0},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function->dynamic_shared_bytes}};
  *value = values.at(attribute);
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > most_shared_bytes)
    return CUDA_ERROR_INVALID_VALUE;
  function->dynamic_shared_bytes = value;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction /*function*/, size_t index, size_t* offset, size_t* bytes) {
  constexpr std::array<size_t, 5> offsets{0, 8, 16, 20, 24};
  if (index + 1 >= offsets.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = offsets.at(index);
  *bytes = offsets.at(index + 1) - *offset;
  return CUDA_SUCCESS;
}

// The scaling kernel takes 0.64 ms divided by its block's threads, and any other 0.05 ms.
CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned /*grid_y*/,
                        unsigned /*grid_z*/, unsigned threads, unsigned /*block_y*/,
                        unsigned /*block_z*/, unsigned shared_bytes, CUstream /*stream*/,
                        void** parameters, void** /*extra*/) {
  return in_context([&] {
    if (threads > most_threads || static_cast<int>(shared_bytes) > function->dynamic_shared_bytes)
      return CUDA_ERROR_INVALID_VALUE;
    const bool is_scale = function->name.starts_with("_Z5scale");
    note(is_scale ? "launch scale" : "launch " + function->name);
    clock_milliseconds += is_scale ? 0.64 / threads : 0.05;
    if (is_scale) run_scale(*function, size_t{blocks} * threads, parameters);
    return CUDA_SUCCESS;
  });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  static std::list<CUevent_st> events;
  *event = &events.emplace_back();
  return in_context([] { return CUDA_SUCCESS; });
}

CUresult cuEventRecord(CUevent event, CUstream /*stream*/) {
  event->milliseconds = clock_milliseconds;
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent /*event*/) {
  return in_context([] { return CUDA_SUCCESS; });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  *milliseconds = static_cast<float>(end->milliseconds - start->milliseconds);
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
