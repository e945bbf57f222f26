#include "base/error.h"
#include "base/lists.h"
#include "base/message.h"
#include "base/supervise.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/program.h"
#include "cli/run_options.h"
#include "place/allowance.h"
#include "place/local_ranks.h"
#include "place/topology.h"

namespace accelkit {
namespace {

using place::Launcher;
using place::LocalRank;
using place::Placement;

struct RunRequest {
  RunSettings settings;
  Command command;
  int ranks = 0;  // to start
  std::optional<Launcher> launcher;
  std::optional<LocalRank> rank;
  std::chrono::nanoseconds grace = std::chrono::seconds(30);
  bool quiet = false;
  bool verbose = false;
};

LocalRank parse_local_rank(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  const std::optional<int> number = parse_count(parts.front());
  const std::optional<int> count = parse_count(parts.back());
  if (parts.size() != 2 || !number || !count || *number >= *count || *count > max_number)
    throw UsageError("--local-rank takes I/N, as in 0/4 for the first of four; not '{}'", text);
  return {Launcher::none, *number, *count};
}

std::string spelled(const Variables& variables) {
  std::vector<std::string> words;
  for (const auto& [name, value] : variables) words.push_back(name + '=' + shell_quoted(value));
  return join(words, " ");
}

int become_rank(const RunRequest& request, const LocalRank& rank, const Placement& placement,
                const Variables& libraries, const Variables& threads) {
  if (placement.is_masked && !request.quiet && rank.number == 0 &&
      capture::own_rank().number == 0) {
    tell(
        fmt::format("each rank sees only its own GPUs, as device 0 and up (rank 0 has {}); if the "
                    "program picks a GPU by its rank, give --gpu-mask off",
                    spelled({placement.variables[0]})));
  }
  if (request.verbose) {
    Variables all = placement.variables;
    append(all, threads);
    append(all, libraries);
    std::erase_if(all, [](const auto& entry) { return entry.first.starts_with("ACCELKIT_"); });
    tell(fmt::format("local rank {} of {}: CPUs {}; {}", rank.number, rank.count,
                     placement.cpus.empty() ? "as they were" : format_numbers(placement.cpus),
                     spelled(all)));
  }
  place::apply(placement, request.settings.placement.memory);
  if (rank.count > 1) set_variables({{place::placed_variable, place::placed_value(rank)}});
  set_variables(threads);
  set_variables(libraries);
  return become_program(request.command);
}

int start_ranks(const RunRequest& request, const Variables& libraries) {
  const LocalRank outer = place::local_rank(request.launcher);
  const int job_size =
      std::max(outer.count, outer.launcher == Launcher::none ? 1 : capture::own_rank().count);
  if (job_size > 1) {
    throw UsageError(
        "this is one of {} ranks that a launcher has started; leave out -n, or add --launcher none "
        "if each is to start a job of its own",
        job_size);
  }
  place::undo_default_binding(outer);
  const place::NodePlan node = place::plan_node(place::allowed_machine(), request.ranks,
                                                Launcher::torchrun, request.settings.placement);
  const std::vector<Variables> identities = place::torchrun_variables(
      request.ranks,
      is_set("MASTER_PORT") ? *variable("MASTER_PORT") : std::to_string(place::free_port()));
  const auto become = [&](int number) {
    return status_of([&] {
      const LocalRank rank{Launcher::none, number, request.ranks};
      const Placement& placement = node.placements[number];
      set_variables(identities[number]);
      return become_rank(
          request, rank, placement, libraries,
          place::thread_variables(request.settings.runtime, placement.threads, rank));
    });
  };
  exit_like(place::run_local_ranks(request.ranks, become, request.grace));
}

// Without --no_local_rank, DeepSpeed puts an option right after `accelkit`. When horovodrun uses
// MPI, nothing tells a rank that its program will choose a GPU by its local rank.
std::string form_inside(const std::string& launcher) {
  if (launcher == "torchrun") return "torchrun ... --no-python accelkit run -- python SCRIPT";
  if (launcher == "deepspeed")
    return "deepspeed ... --no_python --no_local_rank accelkit run -- python SCRIPT";
  if (launcher == "horovodrun")
    return "horovodrun ... accelkit run --gpu-mask off -- python SCRIPT";
  return launcher + " ... accelkit run -- PROGRAM";
}

// Nothing is restricted here, since all the launcher's ranks would have to fit into it.
int run_launcher(const RunRequest& request, const std::string& launcher,
                 const Variables& libraries) {
  if (!request.quiet) {
    tell(fmt::format(
        "nothing is placed, since {} has yet to start the ranks. Put `run` inside it: {}", launcher,
        form_inside(launcher)));
  }
  if (request.settings.runtime.threads > 0)
    set_variables(place::thread_variables(request.settings.runtime, 1, {}));
  set_variables(libraries);
  return become_program(request.command);
}

}  // namespace

int run_command(const Arguments& arguments) {
  using Text = const std::string&;
  RunRequest request;
  const CommandLine command_line{
      "accelkit run [OPTIONS] -- COMMAND...",
      "Gives a rank its cores, memory, GPUs and network card, sets its thread counts, and "
      "executes\n"
      "the program. Put it inside the launcher, as in `srun accelkit run -- ./app`, or give -n.",
      {{'n', "ranks", "N", "start this many ranks here, with torchrun's variables",
        [&](Text text) { request.ranks = parse_positive("ranks", text); }},
       {0, "grace", "TIME", "that -n gives ranks to end before it kills them (30s)",
        [&](Text text) { request.grace = std::chrono::nanoseconds(parse_seconds(text)); }},
       {0, "launcher", "NAME",
        "believe this one: torchrun, deepspeed, horovod, openmpi,\nhydra, mvapich, flux, jsrun, "
        "slurm, pals or none",
        [&](Text text) { request.launcher = place::parse_launcher(text); }},
       {0, "local-rank", "I/N", "this is rank I of the N on its node",
        [&](Text text) { request.rank = parse_local_rank(text); }},
       {'v', "verbose", nullptr, "say what each rank gets", store(request.verbose)},
       {'q', "quiet", nullptr, "say nothing", store(request.quiet)}},
      true};
  const Arguments command = parse_with_settings(command_line, arguments, request.settings);
  if (command.empty()) throw UsageError("run needs a program: {}", command_line.usage);
  if (request.ranks > 0 && request.rank)
    throw UsageError("-n starts all ranks, so it takes no --local-rank");
  request.command = command;
  if (const int status = check_program(request.command[0])) return status;

  const Variables libraries =
      place::library_variables(request.settings.runtime, request.command[0]);
  if (request.ranks > 0) return start_ranks(request, libraries);
  const LocalRank rank = request.rank ? *request.rank : place::local_rank(request.launcher);
  if (const std::string launcher = place::launcher_in(request.command);
      !launcher.empty() && rank.count == 1) {
    place::undo_default_binding(rank);
    return run_launcher(request, launcher, libraries);
  }
  const Placement placement =
      place::place_rank(place::this_machine(), rank, request.settings.placement);
  return become_rank(request, rank, placement, libraries,
                     place::thread_variables(request.settings.runtime, placement.threads, rank));
}

}  // namespace accelkit
