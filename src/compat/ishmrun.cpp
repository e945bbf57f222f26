#include <algorithm>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/program.h"
#include "place/gpu_numbers.h"
#include "place/placement.h"
#include "place/topology.h"

namespace accelkit {
namespace {

bool is_data_center_gpu(const place::Gpu& gpu) {
  const int model = gpu.model;
  const bool is_max = model == 0x0b69 || model == 0x0b6e || (model >= 0x0bd0 && model <= 0x0bdb);
  const bool is_flex = model >= 0x56c0 && model <= 0x56c2;
  return gpu.vendor == place::Vendor::intel && (is_max || is_flex);
}

bool is_arc_b_series(const place::Gpu& gpu) {
  return gpu.vendor == place::Vendor::intel && gpu.model >> 8 == 0xe2;
}

// Intel SHMEM works neither with a kernel that spans tiles nor with compressed buffers.
void set_driver_variables(const std::vector<place::Gpu>& gpus) {
  if (std::ranges::any_of(gpus, is_arc_b_series)) setenv("RenderCompressedBuffersEnabled", "0", 0);
  if (std::ranges::any_of(gpus, is_data_center_gpu)) setenv("EnableImplicitScaling", "0", 0);
}

}  // namespace

int ishmrun_drop_in(const Arguments& arguments) {
  bool no_cpus = false;
  bool no_gpus = false;
  const CommandLine command_line{
      "ishmrun [OPTIONS] COMMAND...",
      "Binds a rank to its cores and to one GPU tile, and executes the program.",
      {{'c', "disable-cpu-bind", nullptr, "leave the CPUs as they are", store(no_cpus)},
       {'g', "disable-gpu-bind", nullptr, "leave the GPUs as they are", store(no_gpus)},
       {'n', "disable-bind", nullptr, "leave both",
        [&](const std::string&) { no_cpus = no_gpus = true; }},
       {'x', "enable-xpu-smi", nullptr, "has no effect: a GPU's place is always known",
        [](const std::string&) {}}},
      true};
  const Arguments command = parse_as_script(command_line, arguments);
  if (command.empty()) throw Error("ishmrun needs a program: {}", command_line.usage);

  setenv("NEOReadDebugKeys", "1", 0);
  // An inherited ZE_AFFINITY_MASK was written for the driver's default order, so that order must
  // stay.
  if (variable("ZE_AFFINITY_MASK").value_or("").empty())
    setenv("ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1", 0);
  const place::Machine machine = place::this_machine();
  const std::vector<place::Gpu> gpus = place::visible_gpus(machine.gpus);
  set_driver_variables(gpus);
  if (no_cpus && no_gpus) return become_program(command);

  const place::LocalRank rank = place::local_rank(std::nullopt);
  // Each package's first core is left to the operating system.
  const place::Placement placement = place::place_rank(machine, rank,
                                                       {.gpu_mask = !no_gpus,
                                                        .one_gpu = true,
                                                        .cpu_bind = !no_cpus,
                                                        .nic_bind = false,
                                                        .smt = false,
                                                        .reserve = "package",
                                                        .reserve_only_spare = true});
  place::apply(placement, place::MemoryPolicy::off);
  if (!no_gpus && std::ranges::count(gpus, place::Vendor::intel, &place::Gpu::vendor) > 0) {
    setenv("ONEAPI_DEVICE_SELECTOR", "level_zero:0", 1);
    unsetenv("SYCL_DEVICE_FILTER");
  }
  return become_program(command);
}

}  // namespace accelkit
