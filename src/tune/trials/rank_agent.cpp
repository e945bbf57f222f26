#include "tune/trials/rank_agent.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "base/supervise.h"
#include "base/system_files.h"
#include "base/text.h"
#include "place/launcher.h"
#include "tune/journal/files.h"
#include "tune/persistent/relay.h"

namespace accelkit::tune {
namespace {

// This file holds triples of a kind, a name and a value, each of which ends in a zero byte.
std::string settings_file(const std::string& dir) {
  return dir + "/.orders";
}

std::string time_file(const std::string& dir, size_t rank) {
  return fmt::format("{}/.rank-{}.ms", dir, rank);
}

AgentSettings read_settings(const std::string& dir) {
  const std::optional<std::string> text = read_system_file(settings_file(dir));
  if (!text)
    throw Error("{} cannot be read from this host; give tune -o a folder that all hosts share",
                dir);
  const std::vector<std::string> words = split(*text, '\0');
  AgentSettings settings;
  for (size_t i = 0; i + 2 < words.size(); i += 3) {
    if (words[i] == "word") settings.command.push_back(words[i + 2]);
    if (words[i] == "device") settings.devices.push_back(words[i + 2]);
    if (words[i] == "variable") settings.variables.emplace_back(words[i + 1], words[i + 2]);
    if (words[i] == "persistent") settings.is_persistent = true;
    if (words[i] == "binding") settings.bindings.emplace(words[i + 1], words[i + 2]);
  }
  return settings;
}

}  // namespace

Bindings for_rank(Bindings bindings, int rank, int ranks, int local_rank,
                  const std::vector<std::string>& devices) {
  bindings["rank"] = std::to_string(rank);
  bindings["ranks"] = std::to_string(ranks);
  bindings["device"] =
      devices.empty() ? std::to_string(local_rank) : devices[local_rank % devices.size()];
  return bindings;
}

std::string rank_log(const std::string& dir, size_t rank) {
  return fmt::format("{}/.rank-{}.log", dir, rank);
}

Command prepare_agents(const std::string& dir, const AgentSettings& settings) {
  std::string text;
  const auto add = [&](const char* kind, const std::string& name, const std::string& value) {
    text += fmt::format("{1}{0}{2}{0}{3}{0}", '\0', kind, name, value);
  };
  for (const std::string& word : settings.command) add("word", "", word);
  for (const std::string& device : settings.devices) add("device", "", device);
  for (const auto& [name, value] : settings.variables) add("variable", name, value);
  for (const auto& [name, value] : settings.bindings) add("binding", name, value);
  if (settings.is_persistent) add("persistent", "", "");
  write_file(settings_file(dir), text);
  return {own_executable(), "run",  "--quiet", "--gpu-mask", "off", "--",
          own_executable(), "tune", "--agent", dir};
}

std::vector<double> agents_times(const std::string& dir) {
  std::vector<double> times;
  while (const std::optional<std::string> text = read_system_file(time_file(dir, times.size())))
    times.push_back(number_of(parse_value(*text)));
  return times;
}

std::string failure_file(const std::string& dir) {
  return dir + "/.failure";
}

std::optional<Ended> first_failure(const std::string& dir) {
  const std::vector<std::string> words =
      split(read_system_file(failure_file(dir)).value_or(""), ' ');
  if (words.size() != 3) return std::nullopt;
  return Ended{.failed = std::stoul(words[0]),
               .status = {std::stoi(words[1]), std::stoi(words[2])}};
}

void act_as_agent(const std::string& dir) {
  const AgentSettings settings = read_settings(dir);
  const capture::Rank rank = capture::own_rank();
  const Bindings bindings = for_rank(settings.bindings, rank.number, std::max(1, rank.count),
                                     place::local_rank(std::nullopt).number, settings.devices);
  Variables variables = settings.variables;
  for (auto& [name, value] : variables) value = filled(value, bindings);
  const std::string path = rank_log(dir, rank.number);
  const Descriptor log = open_log(path, O_EXCL);
  if (!log) throw Error("{}: {}. The launcher must tell each rank its number", path, errno_text());
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(log.get(), stream);

  const Command command = filled(settings.command, bindings);
  if (settings.is_persistent)
    exit_like(relay({command, path, variables}, dir, rank.number, std::max(1, rank.count)));
  const auto start = std::chrono::steady_clock::now();
  const Ending ending = supervise(command, variables);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  // On another host, no other process of ours can end the rank's orphans.
  end_all_children(HeldSignals());
  if (ending.start_error != 0)
    tell(fmt::format("cannot run {}: {}", command[0], strerror(ending.start_error)));
  if (ending.status.ok()) write_file(time_file(dir, rank.number), text_of(time.count()));
  if (!ending.status.ok()) {
    const std::string own = fmt::format("{}/.rank-{}.failure", dir, rank.number);
    write_file(own, fmt::format("{} {} {}", rank.number, ending.status.code, ending.status.signal));
    std::error_code ignored;  // The link exists already if another rank failed first.
    std::filesystem::create_symlink(own, failure_file(dir), ignored);
  }
  exit_like(ending.status);
}

}  // namespace accelkit::tune
