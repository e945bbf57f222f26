#include "collectors/mpi/routes.h"

#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "collectors/mpi/library.h"
#include "collectors/mpi/loaded_objects.h"

namespace accelkit::mpi {
namespace {

// MPI-IO, for one, is built on MPI's own calls. Open MPI keeps such parts in plugins.
bool is_inside_mpi(const void* caller) {
  const char* path = path_at(caller);
  const std::string_view name = file_name(path);
  return path == library().path || name.starts_with("mca_") || name.starts_with("libmca_");
}

Route find_route(const char* symbol, const void* caller) {
  void* target = find_symbol(symbol, caller);
  if (target == nullptr) return {};
  keep_loaded(target);
  // A stand-in for MPI has no PMPI, and its handles would mean nothing to the real one.
  const bool is_real = dlsym(RTLD_NEXT, "PMPI_Comm_size") != nullptr ||
                       find_in(path_at(target), "PMPI_Comm_size") != nullptr;
  return {target, is_real && attach(caller) && !is_inside_mpi(caller)};
}

}  // namespace

Route route_of(const char* symbol, const void* caller) {
  if (const Route* known = known_route(symbol, caller)) return *known;
  std::atomic<CallSite*>& bucket = call_sites_at(caller);
  const int saved_errno = errno;
  const Route route = find_route(symbol, caller);
  auto* site = route.target == nullptr ? nullptr : static_cast<CallSite*>(malloc(sizeof(CallSite)));
  if (site != nullptr) {
    *site = {symbol, caller, route, bucket};
    while (!bucket.compare_exchange_weak(site->next, site)) {
    }
  }
  errno = saved_errno;
  return route;
}

}  // namespace accelkit::mpi
