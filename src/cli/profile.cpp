#include "profile/profile.h"

#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "profile/collectors.h"
#include "profile/supervise.h"
#include "readers/reader.h"
#include "render/renderer.h"
#include "reports/report.h"

namespace accelkit {
namespace {

constexpr int64_t least_size_limit = 1'000'000;

// A bare number is seconds here, as it is to sleep and timeout.
int64_t parse_seconds(const std::string& text) {
  const bool is_bare = !text.empty() && isdigit(static_cast<unsigned char>(text.back())) != 0;
  return parse_nanoseconds(is_bare ? text + "s" : text);
}

std::string checked_rank_list(const std::string& text) {
  const auto is_number = [](const std::string& word) {
    return !word.empty() && word.size() < 10 &&
           word.find_first_not_of("0123456789") == std::string::npos;
  };
  for (const std::string& part : split(text, ',')) {
    const std::vector<std::string> ends = split(part, '-');
    if (ends.size() > 2 || !is_number(ends.front()) || !is_number(ends.back()) ||
        std::stoi(ends.front()) > std::stoi(ends.back())) {
      throw UsageError("'{}' is not a list of ranks; write it like 0,4-7", text);
    }
  }
  return text;
}

int switch_command(const std::string& capture, bool on) {
  const bool changed = switch_recording(capture, on);
  tell(fmt::format("recording {} {}", changed ? "is now" : "was already", on ? "on" : "off"));
  return 0;
}

// Returns the status that a shell gives for a command that it cannot run, or 0 if it can.
int check_program(const std::string& name) {
  if (!find_programs(name).empty()) return 0;
  std::error_code ignored;
  const bool is_path = name.find('/') != std::string::npos;
  const bool exists = std::filesystem::exists(name, ignored);
  if (is_path && exists) {
    tell(name + ": not an executable file");
    return 126;
  }
  tell(fmt::format("{}: {}{}", name, is_path ? "no such file" : "command not found",
                   exists ? "; for the one in this folder, write ./" + name : ""));
  return 127;
}

void print_outcome(const ProfileResult& result, const ProfileRequest& request, bool quiet) {
  const std::string& program = request.command[0];
  Output output(STDERR_FILENO, "standard error");
  Renderer renderer({{}, output, true, true});
  const auto warnings = std::make_shared<Warnings>();
  // Read even when quiet, to learn whether anything was lost.
  const Document overview =
      make_report(parse_report_choice("overview"), {open_job(result.capture)}, {}, warnings);
  if (result.ending.left_children) {
    tell(fmt::format(
        "{} has ended, but processes that it started are running and still being recorded.",
        program));
  }
  if (!result.attached && !result.ending.left_children) {
    tell(fmt::format("nothing was recorded: no process of {} loaded a collector.", program));
    if (!request.ranks.empty())
      output.write("  - The job may have none of the ranks " + request.ranks + ".\n");
    for (const std::string& reason : why_nothing_attached()) output.write("  - " + reason + '\n');
  } else if (!quiet) {
    output.write("\n");
    renderer.write(overview);
    const std::string path =
        shell_quoted((result.capture.starts_with('-') ? "./" : "") + result.capture);
    renderer.write_paragraph(
        {fmt::format("Saved in {0}. For more: accelkit report -r kernels {0}", path)});
  }
  renderer.finish();
  warnings->tell_all();
}

}  // namespace

int profile_command(const Arguments& arguments) {
  ProfileRequest request;
  bool quiet = false;
  std::string to_start;
  std::string to_stop;
  const CommandLine command_line{
      "accelkit profile [OPTIONS] -- COMMAND...",
      "Runs an unmodified program, records its CUDA, OpenCL, PyTorch, MPI and NVTX activity with "
      "that\n"
      "of its child processes, and prints an overview to stderr. It exits as the program does.\n"
      "It may stand inside or outside a launcher: all ranks write one capture.",
      {{'o', "output", "CAPTURE", "the folder to record in (PROGRAM-N.accelkit)",
        store(request.output)},
       {'d', "backend", "BACKEND", "record only this API: cuda or opencl", store(request.backend)},
       {'q', "quiet", nullptr, "print no overview", store(quiet)},
       {0, "force", nullptr, "replace a capture that is there", store(request.replace)},
       {0, "max-size", "SIZE", "stop recording, not the job, at this size (2GB)",
        [&](const std::string& text) { request.size_limit = parse_bytes(text); }},
       {0, "ranks", "LIST", "record only these, as in 0,4-7",
        [&](const std::string& text) { request.ranks = checked_rank_list(text); }},
       {0, "delay", "TIME", "start recording after this, as in 30s",
        [&](const std::string& text) { request.window.delay = parse_seconds(text); }},
       {0, "duration", "TIME", "record for this long; the job runs on",
        [&](const std::string& text) { request.window.duration = parse_seconds(text); }},
       {0, "trigger", "WHAT",
        "record only between cudaProfilerStart and Stop (api),\ninside range:NAME[@DOMAIN], or on "
        "request (manual)",
        store(request.window.trigger)},
       {0, "start", "CAPTURE", "start a running job's manual recording", store(to_start)},
       {0, "stop", "CAPTURE", "stop it; it can be started again", store(to_stop)},
       {0, "no-mpi", nullptr, "leave MPI out, and so LD_PRELOAD alone",
        [&](const std::string& flag) { request.mpi = flag != "true"; }},
       {0, "no-operators", nullptr, "leave PyTorch's operators out, for less overhead",
        [&](const std::string& flag) { request.operators = flag != "true"; }}},
      true};
  const std::optional<Arguments> command = parse(command_line, arguments);
  if (!command) return 0;
  if (!to_start.empty() || !to_stop.empty()) {
    if (!command->empty() || to_start.empty() == to_stop.empty())
      throw UsageError("--start and --stop each stand alone, with the capture of a running job");
    return switch_command(to_start + to_stop, to_stop.empty());
  }
  request.window.check();
  if (command->empty()) throw UsageError("profile needs a program: {}", command_line.usage);
  if (request.size_limit < least_size_limit) throw UsageError("--max-size must be at least 1MB");
  request.command = *command;
  if (const int status = check_program(request.command[0])) return status;

  const ProfileResult result = profile(request);
  if (const int error = result.ending.start_error) {
    tell(fmt::format("cannot run {}: {}", request.command[0],
                     error == ENOENT ? "its interpreter does not exist" : strerror(error)));
    return error == ENOENT ? 127 : 126;
  }
  // Whatever goes wrong from here on, the exit status is the program's.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  try {
    if (result.is_last) {
      print_outcome(result, request, quiet);
    } else if (!quiet && (result.rank == 0 || !result.ending.status.ok())) {
      // The launcher may kill the others, and then nobody is last.
      fputs(printable(fmt::format("Rank {} is in {}; the last rank to finish prints the overview.",
                                  result.rank, result.capture))
                .append("\n")
                .c_str(),
            stderr);
    }
  } catch (const std::exception& error) {
    tell(fmt::format("no overview: {}", error.what()));
  }
  exit_like(result.ending.status);
}

}  // namespace accelkit
