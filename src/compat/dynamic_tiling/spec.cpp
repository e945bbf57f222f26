#include <filesystem>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "compat/dynamic_tiling/job.h"

namespace accelkit::dynamic_tiling {
namespace {

namespace fs = std::filesystem;
using tune::literal;
using tune::Spec;

bool gathers(const Job& job) {
  return job.comm_type == allgather || job.comm_type == allgather_with_a ||
         job.comm_type == padded_allgather;
}

std::string data_folder(const Job& job) {
  return literal(job.folder + "/data");
}

fs::path own_root() {
  return fs::path(own_executable()).parent_path().parent_path();
}

// Looks for one of the example's programs in the installation, and then in the build folder.
std::optional<std::string> find_example(const char* name) {
  for (const char* folder : {"lib/accelkit/matmul", "examples/matmul"}) {
    if (fs::path path = own_root() / folder / name; fs::exists(path)) return path;
  }
  return std::nullopt;
}

std::string data_program() {
  if (const auto path = find_example("matmul_data")) return *path;
  throw Error("{} has no matmul_data; build accelkit with OpenCL's headers installed",
              own_root().string());
}

// A package has only the source of matmul, since it must be built with the site's own MPI.
std::string matmul_program(const Job& job) {
  if (!job.example.empty()) return job.example;
  if (const auto path = find_example("matmul")) return *path;
  const fs::path source = own_root() / "share/accelkit/examples/matmul";
  if (!fs::exists(source))
    throw Error("{} has no matmul; build accelkit with MPI and CL/opencl.hpp installed",
                own_root().string());
  throw Error(
      "the example must be built with your MPI: run `mpicxx -std=c++20 -O2 {0}/main.cpp "
      "{0}/multiplier.cpp -lOpenCL -o matmul`, and give --example ./matmul",
      shell_quoted(source));
}

Command example_command(const Job& job, const std::string& program, const Command& more) {
  Command command{literal(program),
                  fmt::format("comm={}", static_cast<int>(job.comm_type)),
                  "dtype=" + job.dtype,
                  "M={M}",
                  "N={N}",
                  "K={K}",
                  "transA={Transpose_A}",
                  "transB={Transpose_B}",
                  "data=" + data_folder(job)};
  append(command, more);
  return command;
}

// A tiling must fit the kernels' staging buffer of 2^26 elements, or divide among their 20 cores.
std::string constraint(const Job& job) {
  const size_t ranks = job.devices.size();
  if (gathers(job))
    return fmt::format("commInterval * m0 * 256 * ((K + 255) // 256) < 2**26 // {}", ranks);
  if (job.comm_type == allreduce)
    return fmt::format("commInterval * m0 * 256 * 20 < 2**26 // {}", ranks);
  return fmt::format("20 * commInterval % {} == 0", ranks);
}

void add_space(const Job& job, Spec& spec) {
  const auto add = [&](const char* name, const char* standard, const char* all) {
    spec.parameters.push_back(tune::parameter_of(name, split(job.searches ? all : standard, ' ')));
  };
  add("m0", "128", "128 256");
  add("commInterval", "3", "1 2 4 6 8 12 14");
  add("commTileM", "64", "8 16 32 64 128");
  // The example ignores commDataSplit, so it gets only one value.
  add("commDataSplit", "16", job.program.empty() ? "16" : "16 20");
  spec.derived = {{"n0", "32768 // m0"}};
  if (job.searches) spec.constraints = {constraint(job)};
}

void add_check(const Job& job, const std::string& output, const std::string& golden,
               tune::CheckSettings settings, Spec& spec) {
  settings.insert(settings.end(), {{"output", "{dir}/" + output},
                                   {"golden", data_folder(job) + '/' + golden},
                                   {"dtype", job.dtype},
                                   {"golden_dtype", "fp32"}});
  spec.verifications.push_back({settings});
}

void add_checks(const Job& job, Spec& spec) {
  const std::string length = gathers(job) ? "{K}" : "{K} * {ranks}";
  const std::string baseline = data_folder(job) + "/baseline";
  if (job.program.empty() || job.has_rank_outputs) {
    add_check(job, "output_{rank}.bin", "golden_{rank}.bin",
              {{"accumulation", length}, {"baseline", baseline + "_{rank}.bin"}}, spec);
    return;
  }
  add_check(job, "output.bin", "golden.bin",
            {{"accumulation", length}, {"baseline", baseline + ".bin"}}, spec);
  if (job.comm_type == allgather_with_a)
    add_check(job, "output_gather_a.bin", "gather_a.bin", {{"atol", "0"}}, spec);
}

void use_example(const Job& job, Spec& spec) {
  spec.command = example_command(
      job, matmul_program(job),
      {"m0={m0}", "commInterval={commInterval}", "commTileM={commTileM}", "device={device}",
       "out={dir}", fmt::format("warmup={}", job.warm_ups), fmt::format("cycles={}", job.cycles)});
  spec.launcher = {"mpiexec", "-n", "{ranks}"};
  spec.measure.source = tune::Measure::Source::pattern;
  spec.measure.what = R"(time_us=(\S+))";
}

void use_program(const Job& job, Spec& spec) {
  spec.command = {literal(job.program),
                  std::to_string(job.comm_type),
                  job.dtype == "fp16" ? "1" : "27",
                  "{ranks}",
                  "{rank}",
                  "tcp://127.0.0.1:{port}",
                  "{M}",
                  "{N}",
                  "{K}",
                  "0",
                  "1",
                  literal(spec.folder + '/'),
                  literal(shapes_folder(job)) + "/{M}_{K}_{N}_{Transpose_A}_{Transpose_B}.csv",
                  join(job.devices, ","),
                  "{dir}"};
  spec.inputs = {data_folder(job) + "/pe_{rank}_a.bin", data_folder(job) + "/pe_{rank}_b.bin"};
  spec.env = {{"SHMEM_UID_SESSION_ID", "127.0.0.1:{port}"},
              {"WARM_UP_TIMES", std::to_string(job.warm_ups)},
              {"PERF_TEST_CYCLE_TIMES", std::to_string(job.cycles)},
              {"SEARCH_PARAMS", "0"},
              {"TILING_M0", "{m0}"},
              {"TILING_N0", "{n0}"},
              {"TILING_K0", "256"},
              {"TILING_COMM_INTERVAL", "{commInterval}"},
              {"TILING_COMM_TILE_M", "{commTileM}"},
              {"TILING_COMM_BLOCK_M", "{commTileM}"},
              {"TILING_COMM_NPU_SPLIT", "1"},
              {"TILING_COMM_DATA_SPLIT", "{commDataSplit}"}};
  if (!job.is_timed) return;
  const bool prints = !job.pattern.empty();
  spec.measure.source = prints ? tune::Measure::Source::pattern : tune::Measure::Source::kernel;
  spec.measure.what = prints ? job.pattern : job.kernel;
  spec.measure.skip = prints ? 0 : job.warm_ups;
}

}  // namespace

std::string shapes_folder(const Job& job) {
  return fs::path(job.folder).parent_path() / "shapes";
}

Spec spec_of(const Job& job) {
  Spec spec{.folder = fs::current_path()};
  spec.ranks = std::ssize(job.devices);
  spec.devices = job.devices;
  spec.timeout = job.timeout;
  spec.cases.rows.clear();
  for (const std::string& title : split(shape_header, ','))
    spec.cases.columns.push_back({title, tune::name_of_title(title)});
  for (const Shape& shape : job.shapes) spec.cases.rows.push_back(shape.cells());
  // Each shape's data replaces the last one's, so that many shapes need no more disk than one.
  spec.prepare = example_command(job, data_program(), {"ranks={ranks}"});
  // The program repeats its launches itself.
  spec.measure = {.prints_times = true, .warmup = 0, .repeats = 1, .finals = job.is_timed ? 3 : 0};
  add_space(job, spec);
  add_checks(job, spec);
  if (job.program.empty()) {
    use_example(job, spec);
  } else {
    use_program(job, spec);
  }
  tune::check_spec(spec);
  return spec;
}

}  // namespace accelkit::dynamic_tiling
