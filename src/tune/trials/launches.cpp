#include "tune/trials/launches.h"

#include <algorithm>
#include <filesystem>

#include "base/lists.h"
#include "base/paths.h"
#include "place/allowance.h"
#include "place/local_ranks.h"
#include "place/runtime.h"
#include "tune/trials/rank_agent.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;

std::vector<Launch> place_ranks(const Spec& spec, bool is_placed) {
  const int count = spec.ranks.value_or(1);
  std::vector<Launch> ranks(count);
  if (!is_placed) return ranks;
  const place::NodePlan node =
      place::plan_node(machine_for(spec), count, place::Launcher::torchrun, {});
  for (int number = 0; number < count; ++number) {
    const place::LocalRank rank{place::Launcher::none, number, count};
    ranks[number].placement = node.placements[number];
    ranks[number].variables = place::thread_variables({}, node.placements[number].threads, rank);
    if (count > 1)
      ranks[number].variables.emplace_back(place::placed_variable, place::placed_value(rank));
  }
  return ranks;
}

// Returns the spec's variables. Its OMP_NUM_THREADS is copied to the variables of MKL and OpenBLAS,
// whose values from placement would override it.
Variables environment_of(const Spec& spec) {
  Variables variables;
  const auto threads =
      std::ranges::find(spec.env, "OMP_NUM_THREADS", &Variables::value_type::first);
  for (const char* name : {"MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
    if (threads != spec.env.end()) variables.emplace_back(name, threads->second);
  }
  append(variables, spec.env);
  return variables;
}

}  // namespace

place::Machine machine_for(const Spec& spec) {
  place::Machine machine = place::allowed_machine();
  std::vector<place::Gpu> chosen;
  for (const std::string& device : spec.devices) {
    const size_t number = parse_count(device).value_or(INT32_MAX);
    if (number >= machine.gpus.size()) return machine;
    chosen.push_back(machine.gpus[number]);
  }
  if (!chosen.empty()) machine.gpus = std::move(chosen);
  return machine;
}

bool runs_elsewhere(const Spec& spec) {
  return !spec.launcher.empty() && fs::path(spec.launcher[0]).filename() == "srun";
}

std::string own_folder(const std::string& name) {
  return fs::path(own_executable()).parent_path().parent_path() / "lib/accelkit" / name;
}

void add_own_folder(Variables& variables, const std::string& name, const std::string& folder) {
  std::string rest = variable(name).value_or("");
  for (const auto& [given, value] : variables) {
    if (given == name) rest = value;
  }
  variables.emplace_back(name, as_list_entry(own_folder(folder), name.c_str(), ":") +
                                   (rest.empty() ? "" : ':' + rest));
}

// Inputs are copied and not linked, since a program may change them in place.
std::vector<std::string> copy_inputs(const Spec& spec, const Bindings& bindings) {
  std::vector<std::string> copies;
  const int ranks = spec.ranks.value_or(1);
  for (int rank = 0; rank < ranks && !spec.inputs.empty(); ++rank) {
    for (const std::string& name :
         filled(spec.inputs, for_rank(bindings, rank, ranks, rank, spec.devices))) {
      copies.push_back(fs::path(name).filename());
      fs::copy_file(fs::path(spec.folder) / name, fs::path(bindings.at("dir")) / copies.back(),
                    fs::copy_options::skip_existing);
    }
  }
  return copies;
}

Launches::Launches(const Spec& spec, bool is_placed)
    : spec_(spec),
      local_ranks_(spec.launcher.empty() ? place_ranks(spec, is_placed) : std::vector<Launch>()) {}

std::vector<Launch> Launches::of(const Bindings& bindings, const Command& prefix) const {
  const std::string& dir = bindings.at("dir");
  if (!spec_.launcher.empty()) {
    AgentSettings settings{{}, environment_of(spec_), spec_.devices, bindings, spec_.is_persistent};
    for (const std::string& word : prefix) settings.command.push_back(literal(word));
    append(settings.command, spec_.command);
    Launch launch{filled(spec_.launcher, bindings), dir + "/.launcher.log"};
    append(launch.command, prepare_agents(dir, settings));
    return {launch};
  }
  std::vector<Launch> ranks = local_ranks_;
  const int count = std::ssize(ranks);
  const std::vector<Variables> identities =
      count > 1 ? place::torchrun_variables(count, bindings.at("port")) : std::vector<Variables>(1);
  for (int rank = 0; rank < count; ++rank) {
    const Bindings own = for_rank(bindings, rank, count, rank, spec_.devices);
    Launch& launch = ranks[rank];
    launch.command = prefix;
    append(launch.command, filled(spec_.command, own));
    launch.log = rank_log(dir, rank);
    append(launch.variables, identities[rank]);
    for (const auto& [name, value] : environment_of(spec_))
      launch.variables.emplace_back(name, filled(value, own));
  }
  return ranks;
}

}  // namespace accelkit::tune
