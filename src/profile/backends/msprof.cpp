// msprof starts its application with variables that make Ascend's runtime record, in that process
// and its children, and exports the records when the application ends. It also splits the arguments
// at spaces, drops the exit status, passes no signal on and prints to stdout. So its application is
// a script that hands us those variables and waits, while we run the program with them.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <fstream>

#include "base/child_process.h"
#include "base/error.h"
#include "base/file.h"
#include "base/interruption.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "profile/external/vendor_run.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

constexpr VendorTool msprof{"msprof", "msprof", "ASCEND_TOOLKIT_HOME",
                            "/usr/local/Ascend/ascend-toolkit/latest", CLOCK_REALTIME};

// It ends when we close the FIFO `hold`, or are killed.
constexpr std::string_view script = R"(cd "${0%/*}" && exec < hold || exit
cat /proc/$$/environ > environment.part && mv environment.part environment && exec cat
)";

// The exported tables do not always name their process.
int64_t pid_in(const fs::path& info) {
  if (!fs::exists(info)) return no_value;
  const std::string text = InputFile(info).head(1 << 20);
  constexpr std::string_view key = R"("pid":")";
  const size_t at = text.find(key);
  int64_t pid = no_value;
  if (at != std::string::npos) std::from_chars(&text[at + key.size()], &text[text.size()], pid);
  return pid;
}

std::vector<VendorOutput> outputs_in(const fs::path& folder) {
  std::vector<VendorOutput> outputs;
  for (const fs::path& inner : fs::directory_iterator(folder)) {
    if (inner.filename().native().starts_with("PROF_"))
      outputs.push_back({inner, pid_in(inner / "host/info.json")});
  }
  return outputs;
}

// Starts msprof where the job's signals miss it, and where it is not taken for one of the program's
// processes. Returns a pipe that carries its stdout and stderr.
Descriptor start_apart(const Command& command) {
  const std::vector<char*> arguments = argument_vector(command);
  Pipe output = make_pipe();
  fork_detached("cannot run " + command[0], [&] {
    redirect_to_null(STDIN_FILENO);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(output.write_end.get(), stream);
    execv(arguments[0], arguments.data());
    return 127;
  });
  return std::move(output.read_end);
}

// msprof refuses a path with spaces or other characters that a shell treats specially.
std::string plain_temporary_place() {
  const std::string place = temporary_place();
  return shell_quoted(place) == place ? place : "/tmp";
}

class Session {
 public:
  explicit Session(const ProfileRequest& request) : run_(msprof, request, plain_temporary_place()) {
    const fs::path& folder = run_.folder();
    Command command{msprof.find(), "--output=" + folder.string(), "--runtime-api=on",
                    "--msproftx=on"};
    if (msprof.help().find("--hccl") != std::string::npos) command.emplace_back("--hccl=on");
    command.insert(command.end(), {"/bin/bash", folder / "application.sh"});
    mkfifo((folder / "hold").c_str(), 0600);
    hold_ = Descriptor(open((folder / "hold").c_str(), O_RDWR | O_CLOEXEC));
    if (!hold_ || !(std::ofstream(command.back()) << script << std::flush)) {
      throw Error("cannot write in {}: {}", folder.string(), errno_text());
    }
    output_ = start_apart(command);
  }

  // Those that msprof added or changed.
  Variables await_variables() {
    const fs::path path = run_.folder() / "environment";
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    while (!fs::exists(path)) {
      throw_if_interrupted();
      if (!read_messages(10) || std::chrono::steady_clock::now() > deadline) {
        throw Error("msprof did not start its application. {}", complaint());
      }
    }
    const InputFile file(path);
    Variables variables;
    for (const std::string& entry : split(file.head(file.size()), '\0')) {
      const size_t equals = entry.find('=');
      if (equals == std::string::npos) continue;
      const std::string name = entry.substr(0, equals);
      const std::string value = entry.substr(equals + 1);
      if (variable(name) != value) variables.emplace_back(name, value);
    }
    return variables;
  }

  void finish(const EndedRun& ended) {
    hold_ = Descriptor();
    while (read_messages(-1)) continue;
    for (const char* own : {"application.sh", "hold", "environment"})
      fs::remove(run_.folder() / own);
    std::ofstream(run_.folder() / "msprof.log") << messages_;
    run_.finish(ended, outputs_in(run_.folder()));
  }

 private:
  // Returns false once msprof has ended.
  bool read_messages(int milliseconds) {
    pollfd ready{output_.get(), POLLIN, 0};
    if (poll(&ready, 1, milliseconds) <= 0) return true;
    std::array<char, 4096> buffer{};
    const ssize_t count = read(output_.get(), buffer.data(), buffer.size());
    if (count > 0) messages_.append(buffer.data(), count);
    return count > 0;
  }

  [[nodiscard]] std::string complaint() const {
    std::vector<std::string> lines = split(messages_, '\n');
    std::erase(lines, "");
    const auto error = std::ranges::find_if(
        lines, [](const std::string& line) { return line.find("ERROR") != std::string::npos; });
    if (lines.empty()) return "It said nothing";
    return "It said: " + (error != lines.end() ? *error : lines.back());
  }

  VendorRun run_;
  Descriptor hold_;
  Descriptor output_;
  std::string messages_;
};

Recorder prepare(const ProfileRequest& request) {
  const auto session = std::make_shared<Session>(request);
  return {.variables = session->await_variables(),
          .finish = [session](const EndedRun& ended) { session->finish(ended); }};
}

bool has_driver() {
  return access("/dev/davinci_manager", R_OK | W_OK) == 0;
}

std::vector<std::string> probe() {
  const std::string tool = msprof.find();
  if (!has_driver())
    throw Error(
        "cannot open /dev/davinci_manager; that needs Ascend's driver, and you in its group");
  return {tool};
}

}  // namespace

const Backend msprof_backend{.name = "msprof",
                             .records = "Ascend programs",
                             .suits_machine = has_driver,
                             .prepare = prepare,
                             .probe = probe};

}  // namespace accelkit
