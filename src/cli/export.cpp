#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/message.h"
#include "base/status_line.h"
#include "cli/commands.h"
#include "engine/clock_alignment.h"
#include "engine/input.h"
#include "readers/reader.h"
#include "render/export/folded_stacks.h"
#include "render/export/trace_writer.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

struct Export {
  std::vector<Input> jobs;
  const PendingFile& file;
  const std::string& name;
  bool is_quiet;
};

enum class Times : uint8_t { any, from_zero };

// Returns a sentence on how the ranks' clocks were aligned, if they were.
std::string write_job(Input input, TraceWriter& writer, Times times) {
  const Job job = input.job;
  for (const std::string& text : job.warnings) writer.add_warning(text);
  const ClockAlignment alignment(job);
  const Needs columns = writer.columns();
  if (times == Times::from_zero && job.ranks.size() > 1 && may_have_negative_times(job)) {
    const Needs needs = Preparation(columns, input.options, {}).needs();
    writer.set_earliest_time(alignment.earliest_time(needs));
  } else {
    writer.set_earliest_time(std::nullopt);
  }
  input.job = alignment.job();
  input.for_each_rank(columns, [&](const Trace& trace) {
    if (trace.is_instrumented) input.warn(instrumented_times_warning);
    writer.add(trace, input.show_source ? fmt::format("{}, rank {}", job.source, trace.rank)
                                        : fmt::format("Rank {}", trace.rank));
  });
  if (const std::string text = alignment.describe_unaligned(); !text.empty()) input.warn(text);
  return alignment.describe_aligned();
}

void write_events(const Export& task, TraceWriter& writer, Times times) {
  for (const Input& input : task.jobs) {
    const std::string aligned = write_job(input, writer, times);
    if (!aligned.empty() && !task.is_quiet)
      tell(input.show_source ? input.job.source + ": " + aligned : aligned);
  }
  writer.finish();
}

void write_perfetto(const Export& task) {
  write_events(task, *make_perfetto_writer(task.file, task.name), Times::from_zero);
}

void write_sqlite(const Export& task) {
  write_events(task, *make_nsight_writer(task.file, task.name), Times::any);
}

void write_folded(const Export& task) {
  Output text(task.file.descriptor(), task.name);
  write_folded_stacks(task.jobs[0], text);
  text.flush();
}

struct Target {
  std::string_view name;
  std::string_view extension;
  void (*write)(const Export&);
  std::string_view noun;
  bool holds_several_jobs;
  std::string_view advice;
};

constexpr std::array targets{
    Target{"perfetto", ".pftrace", write_perfetto, "a timeline", true,
           "open it at ui.perfetto.dev"},
    Target{"sqlite", ".sqlite", write_sqlite, "a database", false,
           "query it with sqlite3 or nsys stats"},
    Target{"folded", ".folded", write_folded, "a file of stacks", false,
           "open it in a viewer of flame graphs"},
};

Target choose_target(const std::string& name, const fs::path& output) {
  for (const Target& target : targets) {
    if (name.empty() ? output.extension() == target.extension : name == target.name) return target;
  }
  if (!name.empty()) throw UsageError("--to takes perfetto, sqlite or folded, not '{}'", name);
  throw UsageError(
      "add --to perfetto, sqlite or folded, or end the output in .pftrace, .sqlite or .folded");
}

void check_output(const std::string& output, const Arguments& inputs, bool overwrite) {
  if (output == "-") throw UsageError("export writes a file; give -o its name");
  if (!fs::exists(fs::symlink_status(output))) return;
  const fs::path file = fs::weakly_canonical(output);
  if (fs::exists(file) && !fs::is_regular_file(file)) {
    throw UsageError("{} is not a regular file; give -o another name", output);
  }
  for (const std::string& input : inputs) {
    const fs::path whole = fs::weakly_canonical(input);
    if (std::ranges::mismatch(whole, file).in1 == whole.end()) {
      throw UsageError("{} is an input, or inside one; give -o another name", output);
    }
  }
  if (!overwrite) throw Error("{} exists; give -o another name, or add --force-overwrite", output);
}

}  // namespace

int export_command(const Arguments& arguments) {
  std::string target_name;
  std::string output;
  bool overwrite = false;
  bool quiet = false;
  Filter filter;
  const CommandLine command_line{
      "accelkit export [OPTIONS] --to perfetto|sqlite|folded -o OUT TRACE...",
      "Converts a capture or a vendor's trace to a timeline for Perfetto, a database in the\n"
      "schema of Nsight Systems, or folded stacks. The file appears whole or not at all.",
      {{0,
        "to",
        "FORMAT",
        "perfetto, sqlite or folded; by default, as OUT\nends in .pftrace, .sqlite or .folded",
        store(target_name),
        {"perfetto", "sqlite", "folded"}},
       {'o', "output", "OUT", "the file to write", store(output)},
       {'q', "quiet", nullptr, "print only warnings", store(quiet)},
       {0, "filter-time", "START/END", "only events that overlap it, as in 1s/2.5s",
        [&](const std::string& text) { filter.window = parse_window(text); }},
       {0, "filter-nvtx", "RANGE", "only events that overlap NAME[@DOMAIN][/INDEX]",
        [&](const std::string& text) { filter.range = parse_range_instance(text); }},
       {0, "force-overwrite", nullptr, "replace OUT if it exists", store(overwrite)}}};
  const Arguments paths = parse(command_line, arguments);
  if (paths.empty() || output.empty()) {
    throw UsageError("export needs a trace and an output: {}", command_line.usage);
  }
  const Target target = choose_target(target_name, output);
  check_output(output, paths, overwrite);
  const std::vector<Job> jobs = open_jobs(paths, {.quiet = quiet});
  const bool several_jobs = jobs.size() > 1;
  if (several_jobs && !target.holds_several_jobs) {
    throw UsageError("{} and {} are different runs, and {} holds one; export each apart",
                     jobs[0].source, jobs[1].source, target.noun);
  }

  allow_stages(!quiet);
  const auto warnings = std::make_shared<Warnings>();
  PendingFile file(output, overwrite ? IfExists::replace : IfExists::fail);
  Export task{{}, file, output, quiet};
  for (const Job& job : jobs) {
    task.jobs.push_back({.job = job,
                         .options = {.filter = filter, .keeps_raw_samples = true},
                         .show_source = several_jobs,
                         .warnings = warnings});
  }
  target.write(task);
  file.commit();
  warnings->tell_all();
  if (!quiet) tell(fmt::format("wrote {}; {}", output, target.advice));
  return 0;
}

}  // namespace accelkit
