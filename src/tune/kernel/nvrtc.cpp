#include "tune/kernel/nvrtc.h"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "base/lists.h"
#include "collectors/cuda/library_search.h"

namespace accelkit::tune::kernel {
namespace {

namespace fs = std::filesystem;

// A driver runs the code of its own major version of CUDA, and of earlier ones.
void* find_library(int driver_major) {
  // The search's callback takes no data.
  static int newest_major = 0;
  static void* found = nullptr;
  newest_major = driver_major;
  cuda::search_for_library({.variable = "ACCELKIT_NVRTC",
                            .name_in_cuda_13 = "libnvrtc.so.13",
                            .name_in_cuda_12 = "libnvrtc.so.12",
                            .wheel_folders = {"nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"},
                            .runtime_folders = {"."},
                            .toolkit_folders = {"lib64", "lib"}},
                           [](void* library) {
                             cuda_abi::NvrtcFunctions functions;
                             int major = 0;
                             int minor = 0;
                             if (!accelkit::bind(library, "nvrtcVersion", functions.nvrtcVersion) ||
                                 functions.nvrtcVersion(&major, &minor) != 0 ||
                                 major > newest_major)
                               return false;
                             found = library;
                             return true;
                           });
  if (found != nullptr) return found;
  throw Error(
      "found no NVRTC for this driver's CUDA {}. Install the toolkit or `pip install "
      "nvidia-cuda-nvrtc{}`, and set CUDA_HOME or ACCELKIT_NVRTC if it is still not found",
      driver_major, driver_major == 12 ? "-cu12" : "");
}

// Returns the folders with cuda_fp16.h and the like, in a toolkit or among wheels.
std::vector<std::string> includes_beside(const void* function) {
  Dl_info library{};
  std::vector<std::string> folders;
  if (dladdr(function, &library) == 0) return folders;
  const fs::path root = fs::weakly_canonical(library.dli_fname).parent_path().parent_path();
  for (const char* name :
       {"include", "include/cccl", "../cuda_runtime/include", "../cuda_cccl/include"}) {
    if (std::error_code ignored; fs::is_directory(root / name, ignored))
      folders.push_back(root / name);
  }
  return folders;
}

}  // namespace

Nvrtc::Nvrtc(int driver_version, int capability) {
  void* library = find_library(driver_version / 1000);
#define ACCELKIT_BIND(name, ...) require_function(library, "NVRTC", #name, nvrtc_.name);
  ACCELKIT_NVRTC_FUNCTIONS(ACCELKIT_BIND)
#undef ACCELKIT_BIND
  int major = 0;
  int minor = 0;
  check(nvrtc_.nvrtcVersion(&major, &minor));
  architecture_ = architecture_for(capability);
  identity_ = fmt::format("NVRTC {}.{} {}", major, minor, architecture_);
  toolkit_includes_ = includes_beside(reinterpret_cast<const void*>(nvrtc_.nvrtcVersion));
}

void Nvrtc::check(cuda_abi::Status status) const {
  if (status != 0) throw Error("NVRTC failed with {}", nvrtc_.nvrtcGetErrorString(status));
}

// For a GPU that is newer than NVRTC, the driver compiles PTX.
std::string Nvrtc::architecture_for(int capability) const {
  int count = 0;
  check(nvrtc_.nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check(nvrtc_.nvrtcGetSupportedArchs(known.data()));
  std::erase_if(known, [&](int one) { return one > capability; });
  if (known.empty())
    throw Error("this NVRTC is too new for a GPU of sm_{}; set ACCELKIT_NVRTC to that of CUDA 12",
                capability);
  const int nearest = std::ranges::max(known);
  return fmt::format("{}_{}", nearest == capability ? "sm" : "compute", nearest);
}

std::vector<std::string> Nvrtc::options_for(const Source& source) const {
  std::vector<std::string> options{"-I" + fs::absolute(source.path).parent_path().native()};
  append(options, source.options);
  for (const std::string& folder : toolkit_includes_) options.push_back("-I" + folder);
  if (std::ranges::none_of(source.options, [](const std::string& option) {
        return option.starts_with("-arch") || option.starts_with("--gpu-architecture");
      }))
    options.push_back("--gpu-architecture=" + architecture_);
  return options;
}

Binary Nvrtc::compile(const Source& source) const {
  cuda_abi::Program program = nullptr;
  check(nvrtc_.nvrtcCreateProgram(&program, source.text.c_str(), source.path.c_str(), 0, nullptr,
                                  nullptr));
  const std::shared_ptr<cuda_abi::Program> owner(&program, nvrtc_.nvrtcDestroyProgram);
  const auto fetch = [&](auto get_size, auto get) {
    size_t bytes = 0;
    check(get_size(program, &bytes));
    std::string text(bytes, '\0');
    if (bytes > 0) check(get(program, text.data()));
    return text;
  };
  // The name expression instantiates a template, and gives the mangled name.
  check(nvrtc_.nvrtcAddNameExpression(program, source.name.c_str()));
  const std::vector<std::string> options = options_for(source);
  const cuda_abi::Status status = nvrtc_.nvrtcCompileProgram(
      program, static_cast<int>(options.size()), argument_vector(options).data());
  if (status == cuda_abi::compile_error || status == cuda_abi::invalid_option) {
    const std::string log = fetch(nvrtc_.nvrtcGetProgramLogSize, nvrtc_.nvrtcGetProgramLog);
    throw CompileError(log.substr(0, log.find('\0')));
  }
  check(status);
  const char* symbol = nullptr;
  check(nvrtc_.nvrtcGetLoweredName(program, source.name.c_str(), &symbol));
  Binary binary{fetch(nvrtc_.nvrtcGetCUBINSize, nvrtc_.nvrtcGetCUBIN), symbol};
  if (binary.image.empty()) binary.image = fetch(nvrtc_.nvrtcGetPTXSize, nvrtc_.nvrtcGetPTX);
  return binary;
}

}  // namespace accelkit::tune::kernel
