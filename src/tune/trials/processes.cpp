#include "tune/trials/processes.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <set>

#include "base/child_process.h"
#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "tune/journal/files.h"

namespace accelkit::tune {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto grace = 5s;

// Held signals do not interrupt poll(), so a wait looks for them this often.
constexpr auto signal_interval = 50ms;

std::atomic<bool> was_suspended = false;

// Runs in the child, and returns only if the command cannot be executed.
int become(const Launch& launch, const std::string& folder, int log, const HeldSignals& signals) {
  try {
    redirect_to_null(STDIN_FILENO);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(log, stream);
    if (chdir(folder.c_str()) < 0) throw Error("{}: {}", folder, errno_text());
    // A search may crash a thousand times, and its core files would fill the disk.
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    place::apply(launch.placement, place::MemoryPolicy::preferred);
    set_variables(launch.variables);
    signals.restore();
    execute(launch.command);
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return 127;
}

pid_t start(const Launch& launch, const std::string& folder, const HeldSignals& signals) {
  const Descriptor log = open_log(launch.log, O_TRUNC);
  if (!log) throw Error("{}: {}", launch.log, errno_text());
  return fork_child("cannot run " + launch.command[0], OnParentDeath::terminate,
                    [&] { return become(launch, folder, log.get(), signals); });
}

Ended wait_for_all(std::map<pid_t, size_t> running, Clock::time_point started,
                   std::chrono::nanoseconds timeout, const HeldSignals& signals,
                   const std::string& alarm) {
  for (;;) {
    while (const std::optional<EndedChild> child = reap_child()) {
      const auto launch = running.extract(child->pid);
      if (launch && !child->status.ok())
        return {.failed = launch.mapped(), .status = child->status};
    }
    const std::chrono::nanoseconds wall = Clock::now() - started;
    if (running.empty()) return {.wall = wall};
    if (wall >= timeout) return {.timed_out = true, .failed = running.begin()->second};
    if (!alarm.empty() && access(alarm.c_str(), F_OK) == 0)
      return {.failed = running.begin()->second};
    const auto patience =
        std::min<std::chrono::nanoseconds>(timeout - wall, alarm.empty() ? timeout : 200ms);
    if (const int number = signals.next(patience).si_signo; means_end(number))
      throw Interrupted{number};
  }
}

}  // namespace

Ended run_all(const std::vector<Launch>& launches, const std::string& folder,
              std::chrono::nanoseconds timeout, const HeldSignals& signals,
              const std::string& alarm) {
  Ended ended;
  try {
    check_interrupt(signals);
    const Clock::time_point started = Clock::now();
    std::map<pid_t, size_t> running;
    for (const Launch& launch : launches)
      running.emplace(start(launch, folder, signals), running.size());
    ended = wait_for_all(std::move(running), started, timeout, signals, alarm);
  } catch (...) {
    end_all_children(signals);
    throw;
  }
  end_all_children(signals);
  if (ended.failed) check_interrupt_after(ended.status, signals);
  return ended;
}

void end_all_children(const HeldSignals& signals) {
  const Clock::time_point deadline = Clock::now() + grace;
  std::set<pid_t> told;
  int interrupt = 0;
  while (has_children()) {
    if (reap_child()) continue;
    end_children(told, Clock::now() >= deadline);
    if (const int number = signals.next(20ms).si_signo; means_end(number)) interrupt = number;
  }
  // The signal stays blocked until the next check_interrupt().
  if (interrupt != 0) raise(interrupt);
}

void check_interrupt(const HeldSignals& signals, std::chrono::nanoseconds patience) {
  for (int number = 0; (number = signals.next(patience).si_signo) != 0;) {
    if (means_end(number)) throw Interrupted{number};
  }
}

void check_interrupt_after(ExitStatus failure, const HeldSignals& signals) {
  const int number = failure.signal != 0 ? failure.signal : failure.code - 128;
  check_interrupt(signals, means_end(number) || number == SIGKILL ? 200ms : 0ms);
}

void wait_for_input(std::span<const int> descriptors, std::chrono::nanoseconds patience,
                    const HeldSignals& signals) {
  std::vector<pollfd> inputs;
  for (const int descriptor : descriptors) inputs.push_back({descriptor, POLLIN});
  const timespec time{0,
                      std::clamp<std::chrono::nanoseconds>(patience, {}, signal_interval).count()};
  ppoll(inputs.data(), inputs.size(), &time, nullptr);
  check_interrupt(signals);
}

void watch_for_suspension() {
  signal(SIGCONT, [](int) { was_suspended = true; });
}

bool take_suspension() {
  return was_suspended.exchange(false);
}

}  // namespace accelkit::tune
