#include "place/runtime.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/lists.h"
#include "base/message.h"
#include "base/text.h"
#include "place/allowance.h"
#include "place/placement.h"
#include "place/preload.h"
#include "place/topology.h"

namespace accelkit::place {
namespace {

struct Library {
  std::string_view name;
  Role role;
  std::vector<std::string_view> files;
  std::string_view packages;
  Variables settings = {};
};

// An allocator gains most by keeping freed memory, so that its pages are not faulted in again.
// After 1 ms an idle OpenMP thread sleeps, and leaves its core to data loaders and MPI.
const std::vector<Library>& libraries() {
  static const std::vector<Library> all{
      {"tcmalloc",
       Role::allocator,
       {"libtcmalloc_minimal.so.4", "libtcmalloc.so.4", "libtcmalloc_minimal.so", "libtcmalloc.so"},
       "libtcmalloc-minimal4 (apt) or gperftools (conda)"},
      {"jemalloc",
       Role::allocator,
       {"libjemalloc.so.2", "libjemalloc.so"},
       "libjemalloc2 (apt) or jemalloc (conda)",
       {{"MALLOC_CONF",
         "oversize_threshold:1,background_thread:false,metadata_thp:always,dirty_decay_ms:-1,muzzy_"
         "decay_ms:-1"}}},
      {"mimalloc",
       Role::allocator,
       {"libmimalloc.so.3", "libmimalloc.so.2", "libmimalloc.so"},
       "libmimalloc-dev (apt) or mimalloc (conda)",
       {{"MIMALLOC_PURGE_DELAY", "-1"}}},
      {"glibc-retain", Role::allocator, {}, ""},
      {"intel",
       Role::openmp,
       {"libiomp5.so"},
       "intel-openmp (pip or conda)",
       {{"KMP_BLOCKTIME", "1"}}},
      {"llvm",
       Role::openmp,
       {"libomp.so.5", "libomp.so"},
       "libomp-dev (apt) or llvm-openmp (conda)",
       {{"KMP_BLOCKTIME", "1"}}},
      {"gnu", Role::openmp, {"libgomp.so.1"}, "libgomp1 (apt) or libgomp (conda)"},
  };
  return all;
}

constexpr std::array retaining_tunables{"glibc.malloc.mmap_max=0",
                                        "glibc.malloc.trim_threshold=1099511627776"};
constexpr std::array thread_counts{"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"};

// This variable holds the thread count that `run` set by default, so that a later `run` knows that
// it is not the user's.
constexpr const char* default_threads_variable = "ACCELKIT_THREADS";

const Library& library_named(const std::string& name) {
  return *std::ranges::find(libraries(), name, &Library::name);
}

std::string checked(const std::string& name, Role role, const char* option) {
  if (name == "default") return "";
  const std::vector<std::string> names = library_names(role);
  if (std::ranges::count(names, name) == 0)
    throw UsageError("--{} takes {} or default, not '{}'", option, join(names, ", "), name);
  return name;
}

// Two allocators, or two OpenMP runtimes, in one process end in a crash.
const Library* preloaded(Role role) {
  for (const std::string& entry : list_entries(variable("LD_PRELOAD").value_or(""))) {
    const std::string file = std::filesystem::path(entry).filename();
    for (const Library& library : libraries()) {
      const auto is_it = [&](std::string_view name) {
        return file.starts_with(name.substr(0, name.find('.') + 1));
      };
      if (library.role == role && std::ranges::any_of(library.files, is_it)) return &library;
    }
  }
  return nullptr;
}

void add_tunables(Variables& variables) {
  std::vector<std::string> tunables = list_entries(variable("GLIBC_TUNABLES").value_or(""));
  for (const std::string ours : retaining_tunables) {
    const auto is_same = [&](const std::string& theirs) {
      return theirs.starts_with(ours.substr(0, ours.find('=') + 1));
    };
    if (std::ranges::none_of(tunables, is_same)) tunables.push_back(ours);
  }
  variables.emplace_back("GLIBC_TUNABLES", join(tunables, ":"));
}

void add_library(const Library& library, const std::string& program, std::string& preload,
                 Variables& variables) {
  const Library* rival = preloaded(library.role);
  if (rival != nullptr && rival != &library) {
    tell(fmt::format("{} is not used, since LD_PRELOAD has {} already", library.name, rival->name));
    return;
  }
  if (library.files.empty()) return add_tunables(variables);
  if (rival == nullptr)
    preload += (preload.empty() ? "" : ":") + library_path(std::string(library.name), program);
  std::ranges::copy_if(library.settings, std::back_inserter(variables),
                       [](const auto& setting) { return !is_set(setting.first); });
}

Variables pinning_variables(const RuntimeOptions& options) {
  for (const char* name : {"OMP_PROC_BIND", "OMP_PLACES", "KMP_AFFINITY", "GOMP_CPU_AFFINITY"}) {
    if (is_set(name)) return {};
  }
  if (options.openmp == "intel" || options.openmp == "llvm")
    return {{"KMP_AFFINITY",
             options.pin_threads ? "granularity=fine,compact,1,0" : "granularity=fine,none"}};
  return options.pin_threads ? Variables{{"OMP_PROC_BIND", "close"}, {"OMP_PLACES", "cores"}}
                             : Variables();
}

// torchrun sets OMP_NUM_THREADS=1 for its workers if the user has not set it.
bool is_torchruns_count(const LocalRank& rank) {
  if (rank.launcher != Launcher::torchrun || !is_set("TORCHELASTIC_RUN_ID") ||
      variable("OMP_NUM_THREADS") != "1")
    return false;
  const std::optional<LauncherProcess> process = launcher_process(rank.launcher);
  return !process || std::ranges::count(process->environment, "OMP_NUM_THREADS=1") == 0;
}

}  // namespace

std::vector<std::string> library_names(Role role) {
  std::vector<std::string> names;
  for (const Library& library : libraries()) {
    if (library.role == role) names.emplace_back(library.name);
  }
  return names;
}

std::string library_path(const std::string& name, const std::string& program) {
  const Library& library = library_named(name);
  if (library.files.empty()) return "the C library's own";
  std::string path = find_library(library.files, library_folders(program));
  if (path.empty()) {
    throw Error("cannot find {}; install {}, or add its folder to LD_LIBRARY_PATH",
                library.files[0], library.packages);
  }
  return path;
}

std::string checked_allocator(const std::string& name) {
  return checked(name, Role::allocator, "allocator");
}

std::string checked_openmp(const std::string& name) {
  return checked(name, Role::openmp, "openmp");
}

bool is_installed(const std::string& name, const std::string& program) {
  const Library& library = library_named(name);
  return library.files.empty() || !find_library(library.files, library_folders(program)).empty();
}

Variables library_variables(const RuntimeOptions& options, const std::string& program) {
  Variables variables = pinning_variables(options);
  const std::string before = variable("LD_PRELOAD").value_or("");
  std::string preload = before;
  for (const std::string& name : {options.openmp, options.allocator}) {
    if (!name.empty()) add_library(library_named(name), program, preload, variables);
  }
  if (preload != before) variables.emplace_back("LD_PRELOAD", preload);
  return variables;
}

Variables thread_variables(const RuntimeOptions& options, int cores, const LocalRank& rank) {
  Variables variables;
  if (options.threads > 0) {
    for (const char* name : thread_counts)
      variables.emplace_back(name, std::to_string(options.threads));
    if (is_set(default_threads_variable)) variables.emplace_back(default_threads_variable, "");
    return variables;
  }
  const auto is_users = [](const char* name) {
    return !variable(name).value_or("").empty() &&
           variable(name) != variable(default_threads_variable);
  };
  // With more threads than the CPU quota allows, the kernel throttles them in turn, and each keeps
  // the others waiting.
  if (const std::optional<double> quota = cpu_quota())
    cores = std::clamp(static_cast<int>(*quota / rank.count), 1, cores);
  // MKL and OpenBLAS follow OpenMP's count unless they have one of their own.
  const bool follow_user = is_users(thread_counts[0]) && !is_torchruns_count(rank);
  const std::string count =
      follow_user ? split(*variable(thread_counts[0]), ',')[0] : std::to_string(cores);
  if (!follow_user) variables = {{thread_counts[0], count}, {default_threads_variable, count}};
  for (const char* name : std::span(thread_counts).subspan(1)) {
    if (!is_users(name) && (!follow_user || is_set(name))) variables.emplace_back(name, count);
  }
  return variables;
}

Variables unbound_variables(const RuntimeOptions& options, const std::string& program) {
  const LocalRank rank = local_rank(std::nullopt);
  Variables variables = thread_variables(
      options, place_rank(this_machine(), rank, {.cpu_bind = false}).threads, rank);
  append(variables, library_variables(options, program));
  return variables;
}

std::vector<std::string> list_entries(const std::string& list) {
  std::vector<std::string> entries = split(join(split(list, ' '), ":"), ':');
  std::erase(entries, "");
  return entries;
}

}  // namespace accelkit::place
