#pragma once

#include "base/temporary_folder.h"
#include "tune/persistent/channel.h"
#include "tune/trials/launches.h"
#include "tune/trials/workplace.h"

namespace accelkit::tune {

// The running ranks of a persistent program. They all get each request, and its reply is complete
// when all have answered, or one has died, or the time is up. Destroying it ends the ranks.
class Program {
 public:
  // Starts the ranks. Their greetings are the first reply.
  Program(const Workplace& workplace, const Launches& launches, const Bindings& bindings);

  // Returns a text that differs between configurations that cannot share a process.
  static std::string key_of(const Spec& spec, Bindings bindings);

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] int ranks() const { return std::ssize(ranks_); }
  // Returns whether every rank has answered every request so far.
  [[nodiscard]] bool is_alive() const { return !is_lost_; }

  // Adds {dir} and {port}.
  [[nodiscard]] Bindings with_own(Bindings bindings) const;

  // Sends a configuration, followed by the request "trial" or "build".
  void configure(const Bindings& bindings, std::string_view request);
  void ask(const std::function<std::string(int rank)>& request);
  // Sends a request that has no answer.
  void tell(std::string_view request);

  // Returns whether the reply is complete. It does not block.
  bool has_reply();
  // Waits until one of the programs may have more of its reply. Throws Interrupted.
  static void wait_for_any(std::span<Program* const> programs);

  // Waits for the reply. The trial is ok unless a rank has died, is late, or has answered with a
  // failure, whose outcome is then `if_failed`.
  Trial await(Outcome if_failed);
  [[nodiscard]] const std::string& answer(int rank) const { return *ranks_[rank].answer; }

  // Removes what earlier calls have left in {dir}.
  void empty_dir() const;

  // Ends the requests, so that the program can run the code after its loop.
  void close();
  // Waits a moment for that code to end.
  void wait_for_exit();

 private:
  using Clock = std::chrono::steady_clock;

  struct Rank {
    std::unique_ptr<Channel> channel;
    std::string unread = {};
    std::optional<std::string> answer = {};
    std::optional<ExitStatus> ending = {};
  };

  void expect_reply(std::chrono::nanoseconds timeout);
  void find_launched_ranks();
  void read_from(Rank& rank);
  [[nodiscard]] std::string name_of(const Rank& rank) const;
  [[nodiscard]] std::string log_of(const Rank& rank) const;
  [[nodiscard]] Trial describe_loss() const;

  const Workplace& workplace_;
  std::string key_;
  TemporaryFolder dir_;
  std::string port_;
  std::vector<std::string> inputs_;
  std::string launcher_log_;
  std::unique_ptr<Keeper> launcher_;  // There is none if the ranks are started here.
  std::optional<ExitStatus> launcher_ending_;
  std::vector<Rank> ranks_;  // Under a launcher, there are none until all have started.
  Clock::time_point asked_at_;
  std::chrono::nanoseconds timeout_{};
  Clock::time_point deadline_;
  bool is_lost_ = false;
};

}  // namespace accelkit::tune
