#include "profile/self_test.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/file.h"
#include "base/interruption.h"
#include "base/message.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "readers/reader.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

// A driver that is not in persistence mode takes seconds for each GPU.
constexpr unsigned most_seconds = 60;
constexpr std::string_view device_mark = "device: ";

bool has_attached(const Backend& backend, const fs::path& capture) {
  return std::ranges::any_of(fs::recursive_directory_iterator(capture), [&](const fs::path& file) {
    return file.filename().native().starts_with(std::string(backend.collector) + '-');
  });
}

SelfTestResult record(const Backend& backend, const Command& program, const fs::path& folder) {
  const std::string log = folder / "log";
  const std::string capture = folder / "capture";
  Command command{"/bin/sh",
                  "-c",
                  R"(exec "$@" >"$0" 2>&1)",
                  log,
                  own_executable(),
                  "profile",
                  "--quiet",
                  "--no-mpi",
                  "--tool",
                  backend.sees_accesses ? "memory" : "timeline",
                  "--backend",
                  std::string(backend.name),
                  "--output",
                  capture,
                  "--"};
  command.insert(command.end(), program.begin(), program.end());
  throw_if_interrupted();
  const ExitStatus status = wait_for(spawn(command, -1, -1));

  SelfTestResult result;
  std::string first_message;
  for (const std::string& line : split(InputFile(log).head(1 << 16), '\n')) {
    if (line.starts_with(device_mark)) result.found.push_back(line.substr(device_mark.size()));
    if (line.starts_with(message_mark) && first_message.empty())
      first_message = line.substr(message_mark.size());
  }
  // `doctor` names the back end itself.
  const std::string refusal = fmt::format("cannot record with {}: ", backend.name);
  if (first_message.starts_with(refusal)) first_message.erase(0, refusal.size());
  if (!status.ok()) {
    result.problem =
        status.signal == SIGALRM ? fmt::format("the driver did not answer in {} s", most_seconds)
        : first_message.empty()  ? "a program that started the driver " + status.describe()
                                 : first_message;
  } else if (!has_attached(backend, capture)) {
    result.problem =
        fmt::format("the driver did not load our collector; {}", backend.if_not_loaded);
  } else {
    result.problem = join(open_job(capture).ranks.at(0)({}).warnings, " ");
  }
  return result;
}

}  // namespace

SelfTestResult run_self_test(const Backend& backend, const Command& program) {
  try {
    if (backend.collector.empty()) return {backend.probe()};
    const PostponedInterrupt until_folder_is_gone;
    const TemporaryFolder folder(temporary_place());
    return record(backend, program, folder.path());
  } catch (const Error& error) {
    return {{}, error.what()};
  }
}

int run_self_test_program(const Backend& backend) {
  alarm(most_seconds);
  for (const std::string& name : backend.probe())
    puts((std::string(device_mark) + printable(name)).c_str());
  return 0;
}

}  // namespace accelkit
