#include <algorithm>
#include <filesystem>
#include <set>

#include "base/decimal_point.h"
#include "base/error.h"
#include "base/message.h"
#include "base/numbers.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/failure.h"
#include "cli/program.h"
#include "cli/run_options.h"
#include "compat/dynamic_tiling/job.h"
#include "tune/journal/files.h"
#include "tune/results/results.h"

namespace accelkit {
namespace dynamic_tiling {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_ranks = 8;
constexpr size_t whole_space = 140;

int parse_number(const char* name, const std::string& text, int least, int most = INT32_MAX) {
  const int number = parse_count(text).value_or(-1);
  if (number >= least && number <= most) return number;
  throw UsageError("{} must be a whole number from {}{}, not '{}'", name, least,
                   most == INT32_MAX ? " up" : fmt::format(" to {}", most), text);
}

int from_environment(const char* name, int standard, int least, int most = max_number) {
  return parse_number(name, variable(name).value_or(std::to_string(standard)), least, most);
}

std::vector<std::string> parse_devices(const std::string& text) {
  std::vector<std::string> devices;
  for (const std::string& word : split(text, ',')) {
    const std::string device = std::to_string(parse_number("a device", word, 0, max_number));
    if (std::ranges::count(devices, device) > 0)
      throw UsageError("device {} is named twice; each rank needs its own", device);
    devices.push_back(device);
  }
  if (devices.size() > max_ranks)
    throw Error("{} devices are too many; the most is {}", devices.size(), max_ranks);
  return devices;
}

// Reads the operands into the job, and returns START_LINE.
size_t read_operands(const Arguments& operands, Job& job) {
  job.comm_type =
      static_cast<CommType>(parse_number("COMM_TYPE", operands[0], 0, padded_allgather));
  if (operands[1] != "1" && operands[1] != "27")
    throw UsageError("DATA_TYPE must be 1 (fp16) or 27 (bf16), not '{}'", operands[1]);
  job.dtype = operands[1] == "1" ? "fp16" : "bf16";
  job.devices = parse_devices(operands.back());
  job.warm_ups = from_environment("WARM_UP_TIMES", job.warm_ups, 0);
  job.cycles = from_environment("PERF_TEST_CYCLE_TIMES", job.cycles, 1);
  job.is_timed = operands.size() == 5;
  if (!job.is_timed) return 0;
  job.searches = from_environment("SEARCH_PARAMS", 1, 0, 1) == 1;
  // COLLECT_ROWS is only checked. It is the size of a batch, and this drop-in has no batches.
  parse_number("COLLECT_ROWS", operands[3], 1);
  return parse_number("START_LINE", operands[2], 0);
}

std::string default_shapes() {
  for (const char* path : {"test_shapes.csv", "scripts/test_shapes.csv"}) {
    if (fs::exists(path)) return path;
  }
  throw Error(
      "there is no test_shapes.csv here or in scripts/; write one with the header {}, or give "
      "--shapes",
      shape_header);
}

void make_folders(const Job& job) {
  if (!job.is_timed) fs::remove_all(job.folder);  // An accuracy test never resumes an earlier one.
  if (job.program.empty()) return;
  // Programs that were written for the original script list their tilings in this folder.
  fs::create_directories("output/tiling");
  fs::create_directories(shapes_folder(job));
  for (const Shape& shape : job.shapes) {
    tune::write_file(shapes_folder(job) + '/' + shape.file_name(),
                     fmt::format("{}\n{}\n", shape_header, join(shape.cells(), ",")));
  }
}

int show_accuracy(const Job& job, const tune::Result& result) {
  int status = 0;
  for (size_t i = 0; i < result.cases.size(); ++i) {
    const Shape& shape = job.shapes[i];
    const tune::Trial& trial = result.cases[i].tried.at(0).verdict();
    print(fmt::format(
        "M={}, K={}, N={}, TransA={}, TransB={}: {}\n", shape.m, shape.k, shape.n,
        shape.transpose_a, shape.transpose_b,
        trial.ok() ? "PASS"
                   : fmt::format("FAIL, {}: {}", name_of(trial.outcome), printable(trial.detail))));
    if (!trial.ok()) status = 1;
  }
  if (status != 0 && fs::exists(job.folder + "/failed"))
    tell("the programs' output is in " + job.folder + "/failed");
  return status;
}

int show_winners(const tune::Spec& spec, const tune::Result& result, const std::string& trials) {
  write_document(tune::summary(spec, result), {}, {});
  const bool has_winners = std::ranges::all_of(
      result.cases, [](const tune::CaseResult& one) { return one.winner.has_value(); });
  tell(has_winners ? "the winners are in best_result_sorted.csv"
                   : fmt::format("a shape has no winner: see {}; --retry runs failed tilings again",
                                 trials));
  return has_winners ? 0 : 1;
}

int run(const Job& job, const tune::Options& options, const std::vector<Shape>& listed,
        const std::string& output_folder) {
  const tune::Spec spec = spec_of(job);
  make_folders(job);
  // Open MPI would refuse more devices than there are cores.
  if (job.program.empty()) setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 0);
  const tune::Result result = tune::tune(spec, options);
  fs::remove_all(job.folder + "/data");
  const std::string trials = job.folder + "/trials.csv";
  if (job.is_timed) {
    write_results(job, spec, result, listed, output_folder);
    write_document(tune::all_results(spec, result), {Destination::Kind::file, trials},
                   {.layout = Layout::csv});
  }
  if (result.interrupt != 0) {
    if (job.is_timed) tell("interrupted; the same command goes on from here");
    return -result.interrupt;
  }
  return job.is_timed ? show_winners(spec, result, trials) : show_accuracy(job, result);
}

}  // namespace
}  // namespace dynamic_tiling

int dynamic_tiling_drop_in(const Arguments& arguments) {
  using namespace dynamic_tiling;
  using Text = const std::string&;
  Job job;
  tune::Options options{.budget = whole_space};
  std::string shapes_path;
  std::string output_folder = "output";
  const CommandLine command_line{
      "dynamic-tiling [OPTIONS] COMM_TYPE DATA_TYPE [START_LINE COLLECT_ROWS] DEVICES",
      "With three arguments, checks the accuracy of each shape. With five, finds each shape's "
      "fastest\n"
      "right tiling. COMM_TYPE is 0 to 5, DATA_TYPE is 1 (fp16) or 27 (bf16), and DEVICES is as in "
      "0,1.",
      {{0, "program", "FILE", "run this in place of the MPI and OpenCL example",
        store(job.program)},
       {0, "example", "FILE", "the example's matmul, as you have built it", store(job.example)},
       {0, "shapes", "FILE", "(test_shapes.csv, or scripts/test_shapes.csv)", store(shapes_path)},
       {'o', "output", "FOLDER", "for result.csv and the journals (output)", store(output_folder)},
       {'b', "budget", "N", "tilings to try for each shape (all)",
        [&](Text text) { options.budget = parse_positive("budget", text); }},
       {0, "timeout", "SECONDS", "for each run (600)",
        [&](Text text) { job.timeout = std::chrono::seconds(parse_positive("timeout", text)); }},
       {0, "kernel", "REGEX", "time only these of the program's kernels", store(job.kernel)},
       {0, "pattern", "REGEX", "or take the microseconds that it prints", store(job.pattern)},
       {0, "rank-outputs", nullptr, "it writes output_RANK.bin, not output.bin",
        store(job.has_rank_outputs)},
       {0, "retry", nullptr, "run again the tilings that gave no result",
        [&](Text) { options.resume = tune::Resume::retrying; }},
       {0, "restart", nullptr, "move the earlier trials aside, and start anew",
        [&](Text) { options.resume = tune::Resume::nothing; }},
       {0, "accept-changes", nullptr, "keep the earlier trials, although something has changed",
        store(options.accepts_changes)}}};
  const Arguments operands = parse(command_line, arguments);
  if (operands.size() != 3 && operands.size() != 5)
    throw UsageError("usage: {}", command_line.usage);
  if (job.program.empty() ? !(job.kernel + job.pattern).empty()
                          : !job.kernel.empty() && !job.pattern.empty())
    throw UsageError("give at most one of --kernel and --pattern, and only with --program");
  if (!job.program.empty() && !job.example.empty())
    throw UsageError("--program runs in place of the example, so it does not go with --example");
  const size_t start = read_operands(operands, job);
  if (const int status = check_program(job.program.empty() ? "mpiexec" : job.program))
    return status;
  if (const int status = job.example.empty() ? 0 : check_program(job.example)) return status;

  if (shapes_path.empty()) shapes_path = default_shapes();
  const std::vector<Shape> listed = read_shapes(shapes_path);
  if (start >= listed.size())
    throw UsageError("START_LINE counts from 0, and {} has {}", shapes_path,
                     counted(std::ssize(listed), "shape", "shapes"));
  std::set<Shape> seen;
  std::copy_if(listed.begin() + start, listed.end(), std::back_inserter(job.shapes),
               [&](const Shape& shape) { return seen.insert(shape).second; });
  job.folder = options.folder =
      fs::absolute(output_folder) /
      fmt::format("{}-comm{}-{}-on-{}", job.is_timed ? "tuning" : "accuracy",
                  static_cast<int>(job.comm_type), job.dtype, join(job.devices, "_"));
  if (!job.is_timed) options.verbosity = tune::Verbosity::quiet;
  job.program = as_program(job.program);
  make_children_use_decimal_points();
  exit_after([&] { return run(job, options, listed, output_folder); });
}

}  // namespace accelkit
