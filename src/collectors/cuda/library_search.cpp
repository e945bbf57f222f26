#include "collectors/cuda/library_search.h"

#include <dlfcn.h>
#include <glob.h>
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
  Folder runtime;     // holds its libcudart
  Folder packages;    // holds its Python packages
  Folder own_prefix;  // holds accelkit, and may be an environment with wheels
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
  if (const char* end = strstr(path, "/lib/accelkit/libaccelkit_"))
    copy_start(path, end, origins.own_prefix);
  return 0;
}

class Search {
 public:
  Search(const LibraryPlaces& places, Accept accept, bool prefers_12)
      : accept_(accept), names_{places.name_in_cuda_13, places.name_in_cuda_12}, places_(places) {
    if (prefers_12) std::swap(names_[0], names_[1]);
  }

  bool at(const char* path, int flags = 0) const {
    void* library = path == nullptr ? nullptr : dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags);
    return library != nullptr && accept_(library);
  }

  [[nodiscard]] bool by_name(int flags = 0) const {
    return at(names_[0], flags) || at(names_[1], flags);
  }

  bool under(const char* root, Folders folders) const {
    if (root == nullptr || root[0] == '\0') return false;
    for (const char* name : names_) {
      if (name == nullptr) continue;
      for (const char* folder : folders) {
        char path[PATH_MAX];
        const size_t length = snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
        if (length < sizeof path && at(path)) return true;
      }
    }
    return false;
  }

  bool in_toolkit(const char* root) const { return under(root, places_.toolkit_folders); }

  bool in_packages(const char* root) const { return under(root, places_.wheel_folders); }

  // Of conda or venv.
  bool in_environment(const char* root) const {
    if (root == nullptr || root[0] != '/') return false;
    Folder pattern;
    snprintf(pattern, sizeof pattern, "%s/lib/python3*/site-packages", root);
    glob_t folders{};
    glob(pattern, 0, nullptr, &folders);
    const bool is_found = std::any_of(folders.gl_pathv, folders.gl_pathv + folders.gl_pathc,
                                      [&](const char* folder) { return in_packages(folder); });
    globfree(&folders);
    return is_found || in_toolkit(root);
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
  std::array<const char*, 2> names_;
  const LibraryPlaces& places_;
};

}  // namespace

void search_for_library(const LibraryPlaces& places, Accept accept) {
  Origins origins{};
  dl_iterate_phdr(note_origin, &origins);
  const Search search(places, accept, origins.runtime_is_12);
  if (const char* chosen = getenv(places.variable); chosen != nullptr && chosen[0] != '\0') {
    search.at(chosen);
  } else {
    // Wheels come before toolkits, since a PyTorch that is imported later gets the one we load.
    // Last is a copy that a build from source may have made.
    search.by_name(RTLD_NOLOAD) || search.in_packages(origins.packages) ||
        search.under(origins.runtime, places.runtime_folders) || search.by_name() ||
        search.in_toolkit(getenv("CUDA_HOME")) || search.in_toolkit(getenv("CUDA_PATH")) ||
        search.in_toolkit_on_path() || search.in_environment(getenv("VIRTUAL_ENV")) ||
        search.in_environment(getenv("CONDA_PREFIX")) ||
        search.in_environment(origins.own_prefix) || search.in_toolkit("/usr/local/cuda") ||
        search.under(origins.own_prefix, {"lib/accelkit/nvidia"});
  }
  dlerror();  // our failures are not for the program to find
}

}  // namespace accelkit::cuda
