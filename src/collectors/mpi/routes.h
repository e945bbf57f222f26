#pragma once

#include <atomic>
#include <cstdint>

namespace accelkit::mpi {

struct Route {
  void* target;  // null if there is no such function
  bool is_recorded;
};

struct CallSite {
  const char* symbol;
  const void* caller;
  Route route;
  CallSite* next;
};

// A hash table of lists that only grow, and so need no lock.
inline std::atomic<CallSite*>& call_sites_at(const void* caller) {
  constexpr uintptr_t bucket_count = 4096;
  static constinit std::atomic<CallSite*> buckets[bucket_count]{};
  return buckets[reinterpret_cast<uintptr_t>(caller) % bucket_count];
}

// Null if this is the first call from there. `symbol` is a literal.
inline const Route* known_route(const char* symbol, const void* caller) {
  for (const CallSite* site = call_sites_at(caller); site != nullptr; site = site->next) {
    if (site->caller == caller && site->symbol == symbol) return &site->route;
  }
  return nullptr;
}

// Where a call goes. That depends on who makes it: libraries loaded with RTLD_LOCAL may each have
// an MPI, or a stand-in for one, of their own.
Route route_of(const char* symbol, const void* caller);

}  // namespace accelkit::mpi
