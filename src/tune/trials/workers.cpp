#include "tune/trials/workers.h"

#include <unistd.h>

#include "base/child_process.h"
#include "base/error.h"
#include "base/message.h"
#include "base/system_files.h"
#include "tune/journal/files.h"
#include "tune/trials/processes.h"

namespace accelkit::tune {
namespace {

// Runs a trial in a worker, and returns the worker's exit status. The answer file gets the trial's
// line for the journal or, with a status of 1, an error message.
int work(const std::function<Entry()>& trial, const std::string& answer_file) {
  adopt_orphans();
  try {
    write_file(answer_file, entry_line(trial()));
    return 0;
  } catch (const Interrupted& interrupted) {
    return 128 + interrupted.signal;
  } catch (const std::exception& error) {
    try {
      write_file(answer_file, error.what());
    } catch (const Error&) {
      tell(error.what());  // The disk may be full.
    }
    return 1;
  }
}

}  // namespace

Workers::Workers(size_t room, std::string folder, const HeldSignals& signals,
                 std::function<void(Entry)> done)
    : room_(room), folder_(std::move(folder)), signals_(signals), done_(std::move(done)) {}

Workers::~Workers() {
  end_all_children(signals_);
}

std::string Workers::answer_file(pid_t worker) const {
  return fmt::format("{}/worker-{}", folder_, worker);
}

void Workers::start(const std::function<Entry()>& trial) {
  if (room_ == 1) return done_(trial());
  fork_child("cannot start a trial", OnParentDeath::terminate,
             [&] { return work(trial, answer_file(getpid())); });
  if (++running_ == room_) wait_for_one();
}

void Workers::finish() {
  while (running_ > 0) wait_for_one();
}

void Workers::wait_for_one() {
  std::optional<EndedChild> ended = reap_child();
  for (; !ended; ended = reap_child()) {
    if (const int number = signals_.next().si_signo; means_end(number)) throw Interrupted{number};
  }
  --running_;
  const auto [worker, status] = *ended;
  if (means_end(status.code - 128)) throw Interrupted{status.code - 128};
  const std::optional<std::string> answer = read_system_file(answer_file(worker));
  if (!answer) throw Error("a trial's process {}", status.describe());
  unlink(answer_file(worker).c_str());
  if (!status.ok()) throw Error("{}", *answer);
  done_(parse_entry(*answer));
}

}  // namespace accelkit::tune
