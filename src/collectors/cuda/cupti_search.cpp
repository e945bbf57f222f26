#include "collectors/cuda/cupti_search.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace accelkit::cuda {
namespace {

using Accept = bool (*)(void* library);
using Folder = char[PATH_MAX];

// What the loaded libraries tell of where the program's CUDA came from.
struct Origins {
  Folder runtime;   // holds its libcudart
  Folder packages;  // holds its Python packages
  bool runtime_is_12;
};

void copy_start(const char* path, const char* end, Folder& folder) {
  snprintf(folder, sizeof folder, "%.*s", static_cast<int>(end - path), path);
}

int note_origin(dl_phdr_info* library, size_t /*size*/, void* data) {
  Origins& origins = *static_cast<Origins*>(data);
  const char* path = library->dlpi_name;
  if (const char* name = strstr(path, "/libcudart.so.")) {
    copy_start(path, name, origins.runtime);
    origins.runtime_is_12 = strstr(name, ".so.12") != nullptr;
  }
  // The last is the likeliest to be the package that is starting CUDA.
  if (const char* end = strstr(path, "-packages/"))
    copy_start(path, strchr(end, '/'), origins.packages);
  return 0;
}

class Search {
 public:
  Search(Accept accept, bool prefers_12) : accept_(accept) {
    if (prefers_12) std::swap(names_[0], names_[1]);
  }

  bool at(const char* path, int flags = 0) const {
    void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags);
    return library != nullptr && accept_(library);
  }

  [[nodiscard]] bool by_name(int flags = 0) const {
    return at(names_[0], flags) || at(names_[1], flags);
  }

  bool under(const char* root, std::initializer_list<const char*> folders) const {
    if (root == nullptr || root[0] == '\0') return false;
    for (const char* name : names_) {
      for (const char* folder : folders) {
        char path[PATH_MAX];
        const size_t length = snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
        if (length < sizeof path && at(path)) return true;
      }
    }
    return false;
  }

  bool in_toolkit(const char* root) const {
    return under(root, {"lib64", "lib", "extras/CUPTI/lib64"});
  }

  [[nodiscard]] bool in_toolkit_on_path() const {
    for (const char* entry = getenv("PATH"); entry != nullptr && entry[0] != '\0';) {
      const char* end = strchrnul(entry, ':');
      const int length = static_cast<int>(end - entry);
      Folder path;
      snprintf(path, sizeof path, "%.*s/nvcc", length, entry);
      if (entry[0] == '/' && access(path, X_OK) == 0) {
        snprintf(path, sizeof path, "%.*s/..", length, entry);
        return in_toolkit(path);
      }
      entry = end[0] == ':' ? end + 1 : end;
    }
    return false;
  }

 private:
  Accept accept_;
  std::array<const char*, 2> names_{"libcupti.so.13", "libcupti.so.12"};
};

}  // namespace

void search_for_cupti(Accept accept) {
  Origins origins{};
  dl_iterate_phdr(note_origin, &origins);
  const Search search(accept, origins.runtime_is_12);
  if (const char* chosen = getenv(cupti_variable); chosen != nullptr && chosen[0] != '\0') {
    search.at(chosen);
  } else {
    // Wheels come before toolkits, since a PyTorch that is imported later gets the one we load.
    search.by_name(RTLD_NOLOAD) ||
        search.under(origins.packages, {"nvidia/cu13/lib", "nvidia/cuda_cupti/lib"}) ||
        search.under(origins.runtime,
                     {".", "../extras/CUPTI/lib64", "../../../extras/CUPTI/lib64"}) ||
        search.by_name() || search.in_toolkit(getenv("CUDA_HOME")) ||
        search.in_toolkit(getenv("CUDA_PATH")) || search.in_toolkit_on_path() ||
        search.in_toolkit("/usr/local/cuda");
  }
  dlerror();  // our failures are not for the program to find
}

}  // namespace accelkit::cuda
