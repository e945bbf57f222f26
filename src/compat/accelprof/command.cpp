// The drop-in for AccelProf's `accelprof`. It runs `profile`, and then writes AccelProf's log and
// result files.
#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/interruption.h"
#include "base/message.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/format.h"
#include "capture/rank.h"
#include "cli/commands.h"
#include "cli/program.h"
#include "compat/accelprof/results.h"
#include "compat/accelprof/totals.h"
#include "engine/input.h"
#include "profile/collectors.h"
#include "profile/profile.h"
#include "readers/reader.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;
using accelprof::Place;
using accelprof::ResultFile;

constexpr std::string_view help = R"(usage: accelprof -t TOOL [-d BACKEND] [-v] COMMAND...

Runs the command under `accelkit profile`, and writes AccelProf's log and result files in RESULT_DIR,
or else in this folder.

  -t TOOL     mem_trace          every access of every kernel
              app_metric         accesses and touched allocations, by launch
              code_check         counts of kernels, allocations, fills and copies
              hot_analysis       accesses to each 2 MiB of each allocation
              app_analysis       working sets and footprints
              app_analysis_cpu   the same, from the trace of every access
              time_hotness_cpu   hot memory, for each million accesses
              uvm_advisor        what to prefetch for each operator
              event_trace        live bytes after each allocation and release
              event_trace_mgpu   the same for each device
              none               no recording
  -d BACKEND  nvc, nvbit, rocm or any other of `accelkit profile`; by default, what suits the machine
  -v          send the program's output to the log
)";

struct Call {
  std::string tool;
  std::string backend;
  bool is_verbose = false;
  bool wants_help = false;
  Arguments options;
  Command command;
};

Call parse_call(const Arguments& arguments) {
  Call call;
  auto word = arguments.begin();
  for (; word != arguments.end() && word->starts_with('-') && *word != "--"; ++word) {
    if (*word == "-h" || *word == "--help") return {.wants_help = true};
    if (*word == "-v") {
      call.is_verbose = true;
    } else if (*word != "-t" && *word != "-d") {
      throw UsageError("{} is not an option.", *word);
    } else if (word + 1 != arguments.end()) {
      (*word == "-t" ? call.tool : call.backend) = word[1];
      ++word;
    }
  }
  call.options = {arguments.begin(), word};
  call.command = {word + (word != arguments.end() && *word == "--" ? 1 : 0), arguments.end()};
  if (call.command.empty()) throw UsageError("Specify the executable to run.");
  call.command[0] = as_program(call.command[0]);
  if (call.tool.empty()) throw UsageError("Specify tool via -t <tool_name>");
  if (call.tool != "none" && accelprof::find_result_writer(call.tool) == nullptr) {
    throw UsageError("Invalid tool name.");
  }
  return call;
}

// Returns the program's name or, under Python, that of the script or module.
std::string app_name(const Command& command) {
  std::string name = fs::path(command[0]).filename();
  if (!name.starts_with("python")) return name;
  for (auto word = command.begin() + 1; word != command.end() && *word != "-c"; ++word) {
    const fs::path script = fs::path(*word).filename();
    if (word->starts_with('-') || word[-1] == "-X" || word[-1] == "-W" || script.empty()) continue;
    return script.extension() == ".py" ? script.stem() : script;
  }
  return name;
}

fs::path rank_folder(const fs::path& parent, int64_t rank) {
  return parent / (capture::rank_prefix + std::to_string(rank));
}

// Sends stdout and stderr to a file, unless that is -1, and restores both when it is destroyed.
// They need restoring in either case, because supervise() gives up our stdout.
class StreamRedirection {
 public:
  explicit StreamRedirection(int file) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      saved_.emplace_back(stream, fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
      if (file >= 0) dup2(file, stream);
    }
  }
  StreamRedirection(const StreamRedirection&) = delete;
  StreamRedirection& operator=(const StreamRedirection&) = delete;
  ~StreamRedirection() {
    for (const auto& [stream, copy] : saved_) dup2(copy.get(), stream);
  }

 private:
  std::vector<std::pair<int, Descriptor>> saved_;
};

void log_field(ResultFile& log, std::string_view name, std::string_view value) {
  log.print("{:30}: {}\n", fmt::format("[ACCELPROF INFO] {}", name), printable(value));
}

// A reader that has closed the pipe, as `head` does, must not keep the result files from being
// written.
void print_if_read(const std::string& text) {
  try {
    print(text);
  } catch (const ClosedPipe&) {  // NOLINT(bugprone-empty-catch)
  }
}

std::string date_text(time_t time) {
  return fmt::format("{:%a %b %e %H:%M:%S %Z %Y}", *std::localtime(&time));
}

ProfileResult run(const Call& call, const Place& place) {
  ProfileRequest request{
      .command = call.command,
      .tool = find_tool(call.tool),
      .output = place.folder / fmt::format("{}.{}.accelkit", place.app, call.tool),
      .backend = call.backend,
      .replace = true};
  if (request.tool.detail == Detail::nothing) return {.ending = supervise(call.command, {})};
  // Scripts pass `-d nvc` for every tool, but tools that record no accesses need no
  // instrumentation.
  if (call.backend == "nvc" && !request.tool.needs_accesses()) request.backend = "cuda";
  // This tool needs the full trace, because its rows of a million accesses may end within a launch.
  if (call.tool == "time_hotness_cpu") request.tool.detail = Detail::each_access;
  return profile(request);
}

void warn_of_gaps(const Trace& trace, const Input& input) {
  int64_t unobserved = 0;
  int64_t partial = 0;
  int64_t untraced = 0;
  for (const Launch& launch : accelprof::memory_of(trace).launches) {
    unobserved += launch.is_counted() ? 0 : 1;
    partial += launch.coverage == Coverage::partial ? 1 : 0;
    untraced += launch.untraced;
  }
  const auto warn = [&](int64_t count, std::string_view one, std::string_view several,
                        std::string_view rest) {
    if (count > 0) input.warn(trace, fmt::format("{} {}", counted(count, one, several), rest));
  };
  warn(unobserved, "launch was", "launches were", "not observed, and the results leave them out.");
  warn(partial, "launch", "launches", "may have made accesses that cannot be seen.");
  warn(untraced, "access was", "accesses were", "counted but not traced: the trace was full.");
}

void write_results(const Call& call, const Place& place, const std::string& capture,
                   bool is_in_launcher, ResultFile& log) {
  if (!any_collector_attached(capture)) {
    throw Error("nothing was recorded: no process of {} loaded a collector", call.command[0]);
  }
  const accelprof::ResultWriter& writer = *accelprof::find_result_writer(call.tool);
  Input input{open_job(capture)};
  // The job's warnings would be about missing ranks, which have captures of their own.
  if (is_in_launcher) input.job.warnings.clear();
  input.for_each_rank(writer.needs(), [&](const Trace& trace) {
    Place own = place;
    if (input.job.ranks.size() > 1) own.folder = rank_folder(place.folder, trace.rank);
    fs::create_directory(own.folder);
    if (own.log() != place.log()) fs::remove(own.log());
    print_if_read(fmt::format("Results: {}\n", printable(writer.write(trace, own).native())));
    if (find_tool(call.tool).needs_accesses()) warn_of_gaps(trace, input);
  });
  for (const std::string& text : input.warnings->list()) log_field(log, "WARNING", text);
  input.warnings->tell_all();
}

void clear_log(const Place& place) {
  std::error_code error;
  fs::create_directories(place.folder, error);
  if (!error &&
      Descriptor(open(place.log().c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)))
    return;
  throw Error("cannot write {}: {}; set RESULT_DIR to a writable folder", place.log().string(),
              error ? error.message() : errno_text());
}

int run_and_log(const Call& call) {
  const std::string result_dir = variable("RESULT_DIR").value_or("");
  Place place{result_dir.empty() ? fs::current_path() : fs::path(result_dir),
              app_name(call.command), time(nullptr)};
  const capture::Rank rank = capture::own_rank();
  const bool is_in_launcher = rank.launcher != capture::Launcher::none && rank.count != 1;
  if (is_in_launcher) place.folder = rank_folder(place.folder, rank.number);
  if (check_program(call.command[0]) != 0) return 1;

  const std::string log_name = printable(place.log().native());
  if (!result_dir.empty()) print("Result directory: " + printable(result_dir) + '\n');
  print(printable(join(call.command, " ")) + '\n');
  if (call.is_verbose) print("stdout redirect: " + log_name + '\n');
  print(fmt::format("Running the {} tool for {}...\n", call.tool, printable(place.app)));

  clear_log(place);
  ResultFile log(place.log(), ResultFile::Mode::append);
  log_field(log, "VERSION", "accelkit " ACCELKIT_VERSION);
  log_field(log, "OPTIONS", " " + join(call.options, " "));
  log_field(log, "COMMAND", join(call.command, " "));
  log_field(log, "START TIME", date_text(place.start));
  log.print("\n");
  log.finish();

  const ProfileResult result = [&] {
    const StreamRedirection streams(call.is_verbose ? log.descriptor() : -1);
    return run(call, place);
  }();
  const PostponedInterrupt until_files_are_whole_or_gone;
  signal(SIGPIPE, SIG_IGN);
  const time_t end = time(nullptr);
  if (const int error = result.ending.start_error) {
    tell_start_error(call.command[0], error);
    return 1;
  }
  const ExitStatus status = result.ending.status;
  if (!status.ok()) {
    log_field(log, "ERROR", call.command[0] + " " + status.describe());
    log.finish();
    print_if_read(
        fmt::format("error: Fail to run the application with AccelProf.\n"
                    "Please check {} for more details.\n\n",
                    log_name));
  }
  try {
    if (call.tool != "none" && (status.ok() || any_collector_attached(result.capture)))
      write_results(call, place, result.capture, is_in_launcher, log);
  } catch (const Error& problem) {
    log_field(log, "ERROR", problem.what());
    log.finish();
    throw;
  }
  const time_t seconds = end - place.start;
  log_field(log, "END TIME", date_text(end));
  log_field(log, "ELAPSED TIME",
            fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60));
  log.finish();
  // A shell leaves its loop only if its child dies of SIGINT.
  if (status.signal == SIGINT) exit_like(status);
  return status.ok() ? 0 : 1;
}

}  // namespace

int accelprof_drop_in(const Arguments& arguments) {
  try {
    const Call call = parse_call(arguments);
    if (!call.wants_help) return run_and_log(call);
    print(help);
    return 0;
  } catch (const UsageError& error) {
    print(printable(error.what()) + "\nTip: Use \"accelprof -h\" for more usage description.\n");
    return 1;
  }
}

}  // namespace accelkit
