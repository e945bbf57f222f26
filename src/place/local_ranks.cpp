#include "place/local_ranks.h"

#include <netinet/in.h>
#include <unistd.h>

#include <map>
#include <random>
#include <set>

#include "base/child_process.h"
#include "base/error.h"
#include "base/file.h"
#include "base/held_signals.h"
#include "base/message.h"
#include "base/supervise.h"

namespace accelkit::place {
namespace {

using Clock = std::chrono::steady_clock;

// The parent of the ranks, which also adopts their orphans. It runs in another process than the one
// that the user started, so that it can still end the ranks when that one is killed.
class RankSupervisor {
 public:
  explicit RankSupervisor(std::chrono::nanoseconds grace) : grace_(grace) { adopt_orphans(); }

  void start(int rank, const std::function<int(int)>& become) {
    try {
      const pid_t child = fork_child("could not be started", OnParentDeath::kill, [&] {
        if (rank > 0) redirect_to_null(STDIN_FILENO);
        signals_.restore();
        return become(rank);
      });
      ranks_.emplace(child, rank);
    } catch (const Error& error) {
      fail(rank, {.code = 1}, error.what());
    }
  }

  [[nodiscard]] bool is_ending() const { return deadline_.has_value(); }

  ExitStatus wait() {
    while (reap() && (is_ending() || !ranks_.empty())) {
      if (is_ending()) end_children(told_, Clock::now() >= *deadline_);
      // No signal announces an adopted orphan, so the supervisor polls while it is ending the
      // ranks.
      const siginfo_t received =
          is_ending() ? signals_.next(std::chrono::milliseconds(20)) : signals_.next();
      if (received.si_signo != 0 && received.si_signo != SIGCHLD) pass_on(received);
    }
    return failure_;
  }

 private:
  void fail(int rank, ExitStatus status, const std::string& how) {
    if (failure_.ok()) failure_ = status;
    if (is_ending()) return;
    tell(fmt::format("rank {} {}{}", rank, how, ranks_.empty() ? "" : "; ending the others"));
    deadline_ = Clock::now() + grace_;
  }

  // Returns whether any child is left.
  bool reap() {
    while (const std::optional<EndedChild> child = reap_child()) {
      told_.erase(child->pid);
      const auto rank = ranks_.extract(child->pid);
      if (rank && !child->status.ok()) fail(rank.mapped(), child->status, child->status.describe());
    }
    return has_children();
  }

  // A signal that does not come from our parent went to the whole process group, so the ranks in
  // that group have it already.
  void pass_on(const siginfo_t& received) {
    const int number = received.si_signo;

    for (const auto& [child, rank] : ranks_) {
      if (received.si_pid == parent_ || getpgid(child) != getpgrp()) kill(child, number);
      if (means_end(number)) told_.insert(child);
    }
    if (!means_end(number)) return;
    const bool is_repeated_interrupt = number == SIGINT && std::exchange(was_interrupted_, true);
    if (!is_ending() || is_repeated_interrupt)
      deadline_ = Clock::now() + (is_repeated_interrupt ? 0 : 1) * grace_;
  }

  const HeldSignals signals_;
  const pid_t parent_ = getppid();
  std::chrono::nanoseconds grace_;
  std::map<pid_t, int> ranks_;
  std::set<pid_t> told_;  // The children that have been told to end.
  std::optional<Clock::time_point> deadline_;
  bool was_interrupted_ = false;
  ExitStatus failure_;
};

}  // namespace

int free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.get(), generic, size) < 0 || getsockname(probe.get(), generic, &size) < 0)
    throw Error("cannot find a free port: {}", errno_text());
  return ntohs(address.sin_port);
}

std::vector<Variables> torchrun_variables(int count, const std::string& port) {
  const std::string size = std::to_string(count);
  const Variables common{{"WORLD_SIZE", size},
                         {"LOCAL_WORLD_SIZE", size},
                         {"ROLE_WORLD_SIZE", size},
                         {"GROUP_RANK", "0"},
                         {"GROUP_WORLD_SIZE", "1"},
                         {"ROLE_NAME", "default"},
                         {"MASTER_ADDR", variable("MASTER_ADDR").value_or("127.0.0.1")},
                         {"MASTER_PORT", port},
                         {"TORCHELASTIC_RUN_ID", fmt::format("{:08x}", std::random_device{}())},
                         {"TORCHELASTIC_RESTART_COUNT", "0"},
                         {"TORCHELASTIC_MAX_RESTARTS", "0"},
                         {"TORCHELASTIC_USE_AGENT_STORE", "False"}};
  std::vector<Variables> all(count, common);
  for (int rank = 0; rank < count; ++rank) {
    for (const char* name : {"RANK", "LOCAL_RANK", "ROLE_RANK"})
      all[rank].emplace_back(name, std::to_string(rank));
  }
  return all;
}

ExitStatus run_local_ranks(int count, const std::function<int(int)>& become,
                           std::chrono::nanoseconds grace) {
  return supervise([&] {
    RankSupervisor supervisor(grace);
    for (int rank = 0; rank < count && !supervisor.is_ending(); ++rank)
      supervisor.start(rank, become);
    let_go_of_input_and_output();
    exit_like(supervisor.wait());
  });
}

}  // namespace accelkit::place
