#include "tune/trials/workers.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/message.h"
#include "base/system_files.h"
#include "tune/journal/files.h"
#include "tune/trials/processes.h"

namespace accelkit::tune {
namespace {

// Its answer is a journal's line, or with a status of 1 an error's message.
[[noreturn]] void work(const std::function<Entry()>& trial,
                       const std::string& answer_file) noexcept {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  try {
    write_file(answer_file, entry_line(trial()));
    _exit(0);
  } catch (const Interrupted& interrupted) {
    _exit(128 + interrupted.signal);
  } catch (const std::exception& error) {
    try {
      write_file(answer_file, error.what());
    } catch (const Error&) {
      tell(error.what());  // The disk may be full.
    }
    _exit(1);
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
  const pid_t worker = fork();
  if (worker < 0) throw Error("cannot start a trial: {}", errno_text());
  if (worker == 0) work(trial, answer_file(getpid()));
  if (++running_ == room_) wait_for_one();
}

void Workers::finish() {
  while (running_ > 0) wait_for_one();
}

void Workers::wait_for_one() {
  int raw_status = 0;
  pid_t worker = 0;
  while ((worker = waitpid(-1, &raw_status, WNOHANG)) == 0) {
    if (const int number = signals_.next().si_signo; means_end(number)) throw Interrupted{number};
  }
  --running_;
  const ExitStatus status = ExitStatus::from_wait(raw_status);
  if (means_end(status.code - 128)) throw Interrupted{status.code - 128};
  const std::optional<std::string> answer = read_system_file(answer_file(worker));
  if (!answer) throw Error("a trial's process {}", status.describe());
  unlink(answer_file(worker).c_str());
  if (!status.ok()) throw Error("{}", *answer);
  done_(parse_entry(*answer));
}

}  // namespace accelkit::tune
