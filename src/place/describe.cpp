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

// Returns one character for each core: its rank's mark, or a sign that it is idle, shared or not
// usable.
std::string core_marks(const NodePlan& node) {
  std::string marks;
  for (const Core& core : node.machine.cores) marks += core.is_usable ? '.' : '-';
  for (size_t rank = 0; rank < node.plan.size(); ++rank) {
    for (const int core : node.plan[rank].cores)
      marks[core] = marks[core] == '.' ? rank_marks[rank % rank_marks.size()] : '*';
  }
  return marks;
}

// Neighbouring cores of one NUMA node and package, and the devices whose nearest core is one of
// them.
struct Domain {
  int first = 0;
  int end = 0;
  bool starts_package = false;
  std::vector<int> gpus = {};
  std::vector<int> nics = {};
};

template <class Device>
std::vector<int> devices_in(const Domain& domain, const Machine& machine,
                            const std::vector<Device>& devices) {
  std::vector<int> found;
  for (int device = 0; device < std::ssize(devices); ++device) {
    const std::vector<Distance> distances = distances_from(machine, devices[device].slot.near_cpus);
    const auto core = std::ranges::min_element(distances) - distances.begin();
    if (core >= domain.first && core < domain.end) found.push_back(device);
  }
  return found;
}

std::vector<Domain> domains_of(const Machine& machine) {
  const std::vector<Core>& cores = machine.cores;
  std::vector<Domain> domains;
  for (int core = 0; core < std::ssize(cores); ++core) {
    const bool starts_package = core == 0 || cores[core].package != cores[core - 1].package;
    if (starts_package || cores[core].node != cores[core - 1].node)
      domains.push_back({core, core, starts_package});
    ++domains.back().end;
  }
  for (Domain& domain : domains) {
    domain.gpus = devices_in(domain, machine, machine.gpus);
    domain.nics = devices_in(domain, machine, machine.nics);
  }
  return domains;
}

std::string package_name(const Core& core) {
  return fmt::format("Package {}", std::max(0, core.package));
}

std::string node_name(const Core& core) {
  return core.node < 0 ? "No memory" : fmt::format("NUMA {}", core.node);
}

void draw_domain(const Machine& machine, const std::string& marks, const Domain& domain,
                 std::vector<std::string>& lines) {
  const int first = domain.first;
  const std::string label = fmt::format("  {:9}", node_name(machine.cores[first]));
  std::string line = label + '[';
  for (int core = first; core < domain.end; ++core) {
    if (core > first && machine.cores[core].l3 != machine.cores[core - 1].l3) line += '|';
    if (line.size() > label.size() + diagram_width)
      lines.push_back(std::exchange(line, std::string(label.size() + 1, ' ')));
    line += marks[core];
  }
  line += domain.gpus.empty() ? "]" : "]  " + gpu_names(machine, domain.gpus);
  for (const int nic : domain.nics) line += "  " + machine.nics[nic].name;
  lines.push_back(line);
}

// Returns the box of a core or a device, with the ranks whose share lists it in `part`.
Box owned_box(const NodePlan& node, std::vector<int> Share::* part, int index, std::string label,
              const std::string& hint) {
  Box box{std::move(label)};
  for (int rank = 0; rank < std::ssize(node.plan); ++rank) {
    if (std::ranges::count(node.plan[rank].*part, index) > 0) box.ranks.push_back(rank);
  }
  const std::string ranks = format_numbers({box.ranks.begin(), box.ranks.end()});
  box.hint = hint + (ranks.empty() ? "; no rank has it" : "; for rank " + ranks);
  box.label += box.label.empty() || ranks.empty() ? ranks : ": rank " + ranks;
  return box;
}

Box domain_box(const NodePlan& node, const Domain& domain) {
  const Machine& machine = node.machine;
  Box box{node_name(machine.cores[domain.first])};
  for (int index = domain.first; index < domain.end; ++index) {
    const Core& core = machine.cores[index];
    if (index == domain.first || core.l3 != machine.cores[index - 1].l3)
      box.inside.push_back({"", "Cores that share a cache"});
    box.inside.back().inside.push_back(
        owned_box(node, &Share::cores, index, "", "CPUs " + format_numbers(core.cpus)));
    box.inside.back().inside.back().is_absent = !core.is_usable;
  }
  Box devices{"Nearest devices"};
  for (const int gpu : domain.gpus)
    devices.inside.push_back(owned_box(node, &Share::gpus, gpu, gpu_names(machine, {gpu}),
                                       "PCI " + machine.gpus[gpu].slot.pci));
  for (const int nic : domain.nics)
    devices.inside.push_back(owned_box(node, &Share::nics, nic, machine.nics[nic].name,
                                       "PCI " + machine.nics[nic].slot.pci));
  if (!devices.inside.empty()) box.inside.push_back(std::move(devices));
  return box;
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
  for (const Domain& domain : domains_of(node.machine)) {
    if (domain.starts_package) lines.push_back(package_name(cores[domain.first]));
    draw_domain(node.machine, marks, domain, lines);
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

Page plan_page(const NodePlan& node) {
  Box machine;
  for (const Domain& domain : domains_of(node.machine)) {
    if (domain.starts_package)
      machine.inside.push_back({package_name(node.machine.cores[domain.first])});
    machine.inside.back().inside.push_back(domain_box(node, domain));
  }
  return {machine,
          Caption{"Each square is a core, with its rank. Cores in one frame share an L3 cache; "
                  "hatched ones are not ours. Point at one to see all that its rank has."},
          plan_table(node)};
}

}  // namespace accelkit::place
