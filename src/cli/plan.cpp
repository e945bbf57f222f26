#include <algorithm>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/run_options.h"
#include "place/describe.h"
#include "place/topology.h"
#include "render/renderer.h"

namespace accelkit {

int plan_command(const Arguments& arguments) {
  RunSettings settings;
  int ranks = 0;
  std::optional<std::string> topology;
  Format format;
  const CommandLine command_line{
      "accelkit plan [OPTIONS]",
      "Shows what `run` gives each rank of a node under MPI or Slurm. For torchrun or `run -n`, "
      "add\n--gpu-mask off.",
      {{'n', "ranks", "N", "on the node (one for each GPU)",
        [&](const std::string& text) { ranks = parse_positive("ranks", text); }},
       {0, "topology", "FILE", "another machine's, from `lstopo node.xml`",
        [&](const std::string& path) { topology = path; }},
       format_option(format)}};
  const Arguments operands = parse_with_settings(command_line, arguments, settings);
  if (!operands.empty())
    throw UsageError("plan takes no '{}'; a file goes after --topology", operands.front());

  place::Machine machine = topology ? place::machine_in_file(*topology) : place::allowed_machine();
  if (ranks == 0) ranks = std::max<int>(1, std::ssize(machine.gpus));
  const place::NodePlan node =
      place::plan_node(std::move(machine), ranks, place::Launcher::none, settings.placement);
  if (format.layout == Layout::html) {
    write_page(place::plan_page(node),
               fmt::format("{} on {}", counted(ranks, "rank", "ranks"),
                           topology ? subject_of(*topology) : "this node"),
               {});
    return 0;
  }
  Destination().write([&](Output& output) {
    if (format.layout == Layout::json) {
      output.write(place::plan_json(node));
      return output.flush();
    }
    Renderer renderer({format, output, false, false});
    renderer.write(place::plan_table(node));
    if (format.layout == Layout::column || format.layout == Layout::table)
      renderer.write_paragraph(place::plan_diagram(node));
    renderer.finish();
  });
  return 0;
}

}  // namespace accelkit
