#include "tune/persistent/program.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/lists.h"
#include "base/system_files.h"
#include "base/text.h"
#include "place/local_ranks.h"
#include "tune/persistent/protocol.h"
#include "tune/persistent/relay.h"
#include "tune/trials/rank_agent.h"
#include "tune/trials/step.h"

namespace accelkit::tune {
namespace {

using namespace std::chrono_literals;

// A timeout that suits a kernel would not let a program import its libraries.
constexpr std::chrono::nanoseconds least_start_time = 2min;
constexpr auto longest_exit = 3s;

// When one rank has failed, the others may wait for it in a collective for ever.
constexpr auto patience_after_failure = 1s;

constexpr size_t longest_answer = 1 << 16;

}  // namespace

Program::Program(const Workplace& workplace, const Launches& launches, const Bindings& bindings)
    : workplace_(workplace),
      key_(key_of(workplace.spec, bindings)),
      dir_(workplace.runs()),
      port_(std::to_string(place::free_port())),
      inputs_(copy_inputs(workplace.spec, with_own(bindings))) {
  const Spec& spec = workplace.spec;
  for (const Launch& launch : launches.of(with_own(bindings))) {
    if (spec.launcher.empty()) {
      ranks_.push_back({std::make_unique<PipeChannel>(launch, spec.folder, workplace.signals)});
    } else {
      launcher_ = keep_running(launch, spec.folder, workplace.signals);
      launcher_log_ = launch.log;
    }
  }
  expect_reply(std::max(spec.timeout, least_start_time));
}

std::string Program::key_of(const Spec& spec, Bindings bindings) {
  for (const char* name : {"dir", "port", "rank", "ranks", "device"}) bindings[name] = "";
  std::vector<std::string> words = spec.command;
  append(words, spec.launcher);
  append(words, spec.inputs);
  for (const auto& [name, value] : spec.env) words.push_back(value);
  if (works_in_place(spec.build, "build_dir")) append(words, spec.build);
  if (works_in_place(spec.prepare, "case_dir")) append(words, spec.prepare);
  return join(filled(words, bindings), {"\0", 1});
}

Bindings Program::with_own(Bindings bindings) const {
  bindings["dir"] = dir_.path();
  bindings["port"] = port_;
  return bindings;
}

void Program::expect_reply(std::chrono::nanoseconds timeout) {
  for (Rank& rank : ranks_) rank.answer.reset();
  asked_at_ = Clock::now();
  timeout_ = timeout;
  deadline_ = asked_at_ + timeout;
}

void Program::configure(const Bindings& bindings, std::string_view request) {
  const Spec& spec = workplace_.spec;
  const Bindings own = with_own(bindings);
  // A failure must not be described by what an earlier trial has printed.
  std::error_code ignored;
  for (const Rank& rank : ranks_) std::filesystem::resize_file(log_of(rank), 0, ignored);
  ask([&](int rank) {
    return protocol::configuration(spec, workplace_.shapes,
                                   for_rank(own, rank, ranks(), rank, spec.devices))
        .append(request);
  });
}

void Program::ask(const std::function<std::string(int rank)>& request) {
  for (int rank = 0; rank < ranks(); ++rank) ranks_[rank].channel->send(request(rank) + '\n');
  expect_reply(workplace_.spec.timeout);
}

void Program::tell(std::string_view request) {
  for (const Rank& rank : ranks_) rank.channel->send(std::string(request) + '\n');
}

void Program::find_launched_ranks() {
  const int count = FileChannel::count_ranks(dir_.path()).value_or(0);
  for (int rank = 0; rank < count; ++rank)
    ranks_.push_back({std::make_unique<FileChannel>(dir_.path(), rank)});
}

void Program::read_from(Rank& rank) {
  const std::optional<ExitStatus> ending = rank.channel->ending();
  rank.unread += rank.channel->receive();
  const size_t end = rank.unread.find('\n');
  if (end == std::string::npos) {
    if (rank.unread.size() > longest_answer) protocol::refuse(rank.unread, "a line that ends");
    rank.ending = launcher_ ? rank.channel->ending() : ending;
    return;
  }
  rank.answer = rank.unread.substr(0, end);
  rank.unread.erase(0, end + 1);
  if (protocol::failure_in(*rank.answer)) {
    const auto now = Clock::now();
    deadline_ = std::min(deadline_, now + patience_after_failure + (now - asked_at_));
  }
}

bool Program::has_reply() {
  if (launcher_) launcher_ending_ = launcher_->ending();
  if (ranks_.empty()) find_launched_ranks();
  for (Rank& rank : ranks_) {
    if (!rank.answer) read_from(rank);
  }
  const auto has_answered = [](const Rank& rank) { return rank.answer.has_value(); };
  if (!ranks_.empty() && std::ranges::all_of(ranks_, has_answered)) return true;
  is_lost_ = launcher_ending_ || Clock::now() >= deadline_ ||
             std::ranges::any_of(ranks_, [](const Rank& rank) { return rank.ending.has_value(); });
  return is_lost_;
}

void Program::wait_for_any(std::span<Program* const> programs) {
  const auto now = Clock::now();
  std::chrono::nanoseconds patience = 1s;
  std::vector<int> descriptors;
  for (const Program* program : programs) {
    patience = std::min(patience, program->deadline_ - now);
    if (program->launcher_) patience = std::min(patience, polling_pause(now - program->asked_at_));
    for (const Rank& rank : program->ranks_) {
      if (!rank.answer) append(descriptors, rank.channel->descriptors());
    }
  }
  wait_for_input(descriptors, patience, programs.front()->workplace_.signals);
}

std::string Program::name_of(const Rank& rank) const {
  return ranks_.size() == 1 ? "" : fmt::format("rank {} ", &rank - ranks_.data());
}

std::string Program::log_of(const Rank& rank) const {
  return rank_log(dir_.path(), &rank - ranks_.data());
}

Trial Program::describe_loss() const {
  auto culprit =
      std::ranges::find_if(ranks_, [](const Rank& rank) { return rank.ending.has_value(); });
  if (culprit == ranks_.end() && !launcher_ending_)
    culprit = std::ranges::find_if(ranks_, [](const Rank& rank) { return !rank.answer; });
  const bool is_launcher = culprit == ranks_.end();
  const std::optional<ExitStatus> status = is_launcher ? launcher_ending_ : culprit->ending;
  if (status) check_interrupt_after(*status, workplace_.signals);
  if (!status && !is_launcher && !culprit->unread.empty())
    protocol::refuse(culprit->unread, "a line that ends");
  const std::string log = is_launcher ? launcher_log_ : log_of(*culprit);
  const Ended ended{.timed_out = !status, .status = status.value_or(ExitStatus())};
  return workplace_.failure(
      status ? Outcome::crashed : Outcome::timed_out,
      (is_launcher ? "the launcher " : name_of(*culprit)) + describe_failure(ended, log, timeout_),
      log);
}

Trial Program::await(Outcome if_failed) {
  for (Program* self = this; !has_reply();) wait_for_any({&self, 1});
  for (const Rank& rank : ranks_) {
    if (const auto reason = rank.answer ? protocol::failure_in(*rank.answer) : std::nullopt) {
      check_interrupt(workplace_.signals);
      return workplace_.failure(if_failed,
                                ranks_.size() == 1 ? *reason : name_of(rank) + "failed: " + *reason,
                                log_of(rank));
    }
  }
  return is_lost_ ? describe_loss() : Trial();
}

void Program::empty_dir() const {
  for (const std::string& name : names_in(dir_.path())) {
    if (!name.starts_with('.') && std::ranges::count(inputs_, name) == 0)
      std::filesystem::remove_all(dir_.path() + '/' + name);
  }
}

void Program::close() {
  for (const Rank& rank : ranks_) rank.channel->close();
  deadline_ = Clock::now() + longest_exit;
}

void Program::wait_for_exit() {
  const auto has_ended = [](const Rank& rank) { return rank.channel->ending().has_value(); };
  while (!is_lost_ && Clock::now() < deadline_ &&
         !(launcher_ ? launcher_->ending().has_value() : std::ranges::all_of(ranks_, has_ended)))
    wait_for_input({}, 1ms, workplace_.signals);
}

}  // namespace accelkit::tune
