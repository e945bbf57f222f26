#include "place/describe.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace accelkit::place {
namespace {

constexpr std::string_view rank_marks = "0123456789abcdefghijklmnopqrstuvwxyz";
constexpr size_t diagram_width = 64;

template <class Name>
std::string listed(const std::vector<int>& indexes, std::string_view separator, Name name) {
  std::vector<std::string> names;
  for (const int index : indexes) names.push_back(name(index));
  return join(names, separator);
}

const Numbers& cpus_of(const NodePlan& node, size_t rank) {
  return node.placements[rank].cpus.empty() ? node.plan[rank].cpus : node.placements[rank].cpus;
}

std::string gpu_names(const Machine& machine, const std::vector<int>& gpus) {
  std::map<Vendor, std::vector<std::string>> entries;
  for (const int gpu : gpus) entries[machine.gpus[gpu].vendor].push_back(machine.gpus[gpu].entry);
  std::vector<std::string> names;
  for (const auto& [vendor, own] : entries) {
    const std::optional<Numbers> numbers = parse_numbers(join(own, ","));
    names.push_back(fmt::format("{} {}", vendor_name(vendor),
                                numbers ? format_numbers(*numbers) : join(own, ",")));
  }
  return join(names, ", ");
}

// One mark for each core: its rank's, or what keeps it from having one.
std::string core_marks(const NodePlan& node) {
  std::string marks;
  for (const Core& core : node.machine.cores) marks += core.is_usable ? '.' : '-';
  for (size_t rank = 0; rank < node.plan.size(); ++rank) {
    for (const int core : node.plan[rank].cores)
      marks[core] = marks[core] == '.' ? rank_marks[rank % rank_marks.size()] : '*';
  }
  return marks;
}

// The devices whose nearest cores start within [first, end).
std::string devices_beside(const Machine& machine, int first, int end) {
  const auto is_here = [&](const Slot& slot) {
    const std::vector<Distance> distances = distances_from(machine, slot.near_cpus);
    const auto core = std::ranges::min_element(distances) - distances.begin();
    return core >= first && core < end;
  };
  std::vector<int> gpus;
  for (int gpu = 0; gpu < std::ssize(machine.gpus); ++gpu) {
    if (is_here(machine.gpus[gpu].slot)) gpus.push_back(gpu);
  }
  std::string text = gpus.empty() ? "" : "  " + gpu_names(machine, gpus);
  for (const Nic& nic : machine.nics) {
    if (is_here(nic.slot)) text += "  " + nic.name;
  }
  return text;
}

void draw_node(const Machine& machine, const std::string& marks, int first, int end,
               std::vector<std::string>& lines) {
  const std::string label = machine.cores[first].node < 0
                                ? "  No memory"
                                : fmt::format("  NUMA {:<3} ", machine.cores[first].node);
  std::string line = label + '[';
  for (int core = first; core < end; ++core) {
    if (core > first && machine.cores[core].l3 != machine.cores[core - 1].l3) line += '|';
    if (line.size() > label.size() + diagram_width)
      lines.push_back(std::exchange(line, std::string(label.size() + 1, ' ')));
    line += marks[core];
  }
  lines.push_back(line + ']' + devices_beside(machine, first, end));
}

}  // namespace

Document plan_table(const NodePlan& node) {
  const Machine& machine = node.machine;
  std::vector<Heading> columns{{"Rank"},
                               {"Cores"},
                               {"CPUs", Unit::text},
                               {"Memory", Unit::text},
                               {"GPUs", Unit::text},
                               {"Network", Unit::text}};
  std::vector<Row> rows;
  for (size_t rank = 0; rank < node.plan.size(); ++rank) {
    const Share& share = node.plan[rank];
    rows.push_back({static_cast<int64_t>(rank), std::ssize(share.cores),
                    format_numbers(cpus_of(node, rank)), format_numbers(share.memory),
                    gpu_names(machine, share.gpus),
                    listed(share.nics, ",", [&](int nic) { return machine.nics[nic].name; })});
  }
  Document document = document_of(std::move(columns), stored_rows(std::move(rows)));
  document.tables[0].name = "plan";
  return document;
}

std::string plan_json(const NodePlan& node) {
  const auto gpu_json = [&](int index) {
    const Gpu& gpu = node.machine.gpus[index];
    return fmt::format(R"({{"pci": {}, "vendor": "{}", "id": {}, "part": {}, "parts": {}}})",
                       gpu.slot.pci.empty() ? "null" : json_string(gpu.slot.pci),
                       vendor_name(gpu.vendor), json_string(gpu.entry), gpu.part, gpu.parts);
  };
  const auto nic_json = [&](int index) {
    const Nic& nic = node.machine.nics[index];
    return fmt::format(R"({{"pci": {}, "name": {}}})", json_string(nic.slot.pci),
                       json_string(nic.name));
  };
  std::vector<std::string> objects;
  for (size_t rank = 0; rank < node.plan.size(); ++rank) {
    const Share& share = node.plan[rank];
    std::vector<std::string> variables;
    for (const auto& [name, value] : node.placements[rank].variables)
      variables.push_back(json_string(name) + ": " + json_string(value));
    objects.push_back(fmt::format(
        R"(  {{"rank": {}, "cpus": "{}", "cores": {}, "memory": "{}", "gpus": [{}], "nics": [{}], "variables": {{{}}}}})",
        rank, format_numbers(cpus_of(node, rank)), share.cores.size(), format_numbers(share.memory),
        listed(share.gpus, ", ", gpu_json), listed(share.nics, ", ", nic_json),
        join(variables, ", ")));
  }
  return "[\n" + join(objects, ",\n") + "\n]\n";
}

std::vector<std::string> plan_diagram(const NodePlan& node) {
  const std::vector<Core>& cores = node.machine.cores;
  const std::string marks = core_marks(node);
  std::vector<std::string> lines;
  for (int first = 0, end = 0; first < std::ssize(cores); first = end) {
    if (first == 0 || cores[first].package != cores[first - 1].package)
      lines.push_back(fmt::format("Package {}", std::max(0, cores[first].package)));
    while (end < std::ssize(cores) && cores[end].node == cores[first].node &&
           cores[end].package == cores[first].package)
      ++end;
    draw_node(node.machine, marks, first, end, lines);
  }
  std::string legend = "Each core shows its rank";
  if (node.plan.size() > 10) legend += " (a is 10, and 36 is 0 again)";
  legend += "; | parts L3 caches";
  for (const auto& [mark, meaning] :
       {std::pair('.', "idle"), std::pair('-', "not ours"), std::pair('*', "shared")}) {
    if (marks.find(mark) != std::string::npos) legend += fmt::format("; {} is {}", mark, meaning);
  }
  lines.push_back(legend + '.');
  return lines;
}

}  // namespace accelkit::place
