#include "collectors/mpi/intercept.h"

#include "capture/writer.h"
#include "collectors/mpi/routes.h"
#include "collectors/window/window.h"

namespace accelkit::mpi {
namespace {

// MPI_ERR_OTHER in Open MPI and the standard ABI, and an error in MPICH too.
constexpr int no_such_function = 16;

constinit thread_local bool is_in_call = false;

int forward(const Function& function, void* target, const Word* words) {
  const bool was_in_call = std::exchange(is_in_call, true);
  const int result = function.forward(target, words);
  is_in_call = was_in_call;
  return result;
}

int note(const Function& function, void* target, const Word* words) {
  Record unwritten{};
  const bool is_early = function.treatment == Treatment::noted_before;
  if (is_early) function.describe(unwritten, words, function.has_large_counts);
  const int result = forward(function, target, words);
  if (!is_early && result == success)
    function.describe(unwritten, words, function.has_large_counts);
  return result;
}

int record_call(const Function& function, void* target, Word* words) {
  // Collectives are numbered, and MPI_Init is checked, even while they are not recorded.
  if (!window::is_open()) {
    using enum capture::Exchange;
    return function.exchange == collective || function.exchange == other
               ? note(function, target, words)
               : forward(function, target, words);
  }

  Status status{};
  if (function.status_index >= 0 && words[function.status_index] == library().abi.ignored_status)
    words[function.status_index] = reinterpret_cast<Word>(&status);

  Record record{.start = capture::now(), .exchange = function.exchange, .peer = -1, .tag = -1};
  const int result = forward(function, target, words);
  record.end = capture::now();
  if (result == success) {
    function.describe(record, words, function.has_large_counts);
  } else {
    record.sent_bytes = record.received_bytes = capture::unknown_bytes;
  }
  record.name = capture::name_id(function.event);
  capture::write(record);
  return result;
}

}  // namespace

int intercept(const Function& function, const char* symbol, const void* caller, Word* words) {
  const Route route = route_of(symbol, caller);
  if (route.target == nullptr) return no_such_function;
  // A PMPI call within a call is another tool passing it on. An MPI call is the program's callback.
  const bool is_passed_on = symbol[0] == 'P' && is_in_call;
  if (!route.is_recorded || is_passed_on) return function.forward(route.target, words);
  return function.treatment == Treatment::recorded ? record_call(function, route.target, words)
                                                   : note(function, route.target, words);
}

}  // namespace accelkit::mpi
