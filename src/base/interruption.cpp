#include "base/interruption.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "base/error.h"

namespace accelkit {
namespace {

std::atomic<const char*> path_to_remove = nullptr;
// The note is null unless signals are postponed.
std::atomic<const std::string_view*> current_note = nullptr;
std::atomic<int> waiting_signal = 0;
std::atomic<bool> may_handle_signals = true;

void die_of(int number) {
  if (const char* path = path_to_remove) unlink(path);
  signal(number, SIG_DFL);
  raise(number);
}

void postpone_or_die(int number) {
  const std::string_view* note = current_note;
  const bool is_repeated = waiting_signal != 0;
  if (note == nullptr || (is_repeated && number == SIGINT)) return die_of(number);
  if (is_repeated) return;
  waiting_signal = number;
  const int error = errno;
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, note->data(), note->size());
  errno = error;
}

void handle(std::initializer_list<int> numbers, sighandler_t handler) {
  for (const int number : numbers) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
      signal(number, handler);
  }
}

void handle_signals() {
  if (!may_handle_signals) return;
  handle({SIGINT, SIGTERM, SIGHUP}, postpone_or_die);
  handle({SIGQUIT, SIGPIPE, SIGXFSZ}, die_of);
}

}  // namespace

void leave_signals_alone() {
  may_handle_signals = false;
}

void remove_on_signal(const char* path) {
  path_to_remove = path;
  if (path != nullptr) handle_signals();
}

PostponedInterrupt::PostponedInterrupt(std::string_view note)
    : note_(note), outer_(current_note.exchange(&note_)) {
  handle_signals();
}

PostponedInterrupt::~PostponedInterrupt() {
  current_note = outer_;
  if (outer_ == nullptr && waiting_signal != 0) die_of(waiting_signal);
}

bool is_interrupted() {
  return waiting_signal != 0;
}

void throw_if_interrupted() {
  if (is_interrupted()) throw Error("interrupted");
}

}  // namespace accelkit
