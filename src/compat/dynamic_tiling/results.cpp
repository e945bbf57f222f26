#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "compat/dynamic_tiling/job.h"
#include "tune/journal/files.h"

namespace accelkit::dynamic_tiling {
namespace {

bool needs_padding(int inner_length) {
  return inner_length % 256 != 0 || inner_length >= 65536;
}

// The padded types are named after what they have to pad.
std::string operation(CommType type, const Shape& shape) {
  const bool pads_a = needs_padding(shape.transpose_a == 1 ? shape.m : shape.k);
  const bool pads_b = needs_padding(shape.transpose_b == 1 ? shape.k : shape.n);
  if (type == allreduce) return "MatmulAllReduce";
  if (type == allgather_with_a) return "AllGatherMatmulWithGatherResult";
  if (type == padded_allgather && pads_b) return "AllGatherMatmulPadding";
  if (type == padded_allgather || type == allgather) return "AllGatherMatmul";
  if (type == reduce_scatter || (!pads_a && !pads_b)) return "MatmulReduceScatter";
  return fmt::format("MatmulReduceScatterPadding{}{}", pads_a ? "A" : "", pads_b ? "B" : "");
}

std::string kept_file(const Job& job, std::string_view kind, const Shape& shape) {
  return fmt::format("{}/kept/{}_{}", job.folder, kind, shape.file_name());
}

void keep(const Job& job, const tune::Spec& spec, const Shape& shape,
          const tune::CaseResult& result) {
  // A time of kernels is in milliseconds, and is the sum of all the timed cycles.
  const double to_microseconds =
      spec.measure.source == tune::Measure::Source::kernel ? 1e3 / job.cycles : 1;
  const auto line = [&](const tune::Point& point, std::optional<double> time) {
    tune::Bindings tiling = tune::words_of(spec, point);
    return fmt::format("{0},{1},{2},{3},{4},{4},1,{5},{6}\n", operation(job.comm_type, shape),
                       join(shape.cells(), ","), tiling["m0"], tiling["commInterval"],
                       tiling["commTileM"], tiling["commDataSplit"],
                       time ? fmt::format("{:.3f}", *time * to_microseconds) : "");
  };
  std::string lines;
  for (const tune::Contender& contender : result.tried) {
    const tune::Trial& trial = contender.verdict();
    lines += line(contender.point, trial.ok() ? std::optional(trial.median()) : std::nullopt);
  }
  tune::write_file(kept_file(job, "all", shape), lines);
  tune::write_file(kept_file(job, "best", shape),
                   result.winner ? line(result.winner->point, result.winner->value.value) : "");
}

void assemble(const Job& job, std::string_view kind, const std::vector<Shape>& shapes,
              const std::string& path) {
  std::string text = fmt::format(
      "Op,{},M0,commInterval,commTileM,commBlockM,commNpuSplit,commDataSplit,Time(us)\n",
      shape_header);
  std::set<Shape> seen;
  for (const Shape& shape : shapes) {
    if (seen.insert(shape).second) text += tune::tail_of(kept_file(job, kind, shape), 1 << 20);
  }
  tune::write_file(path, text);
}

}  // namespace

void write_results(const Job& job, const tune::Spec& spec, const tune::Result& result,
                   const std::vector<Shape>& listed, const std::string& output_folder) {
  std::filesystem::create_directories(job.folder + "/kept");
  for (size_t i = 0; i < result.cases.size(); ++i) keep(job, spec, job.shapes[i], result.cases[i]);
  std::vector<Shape> by_key = listed;
  std::ranges::sort(by_key, {}, [&](const Shape& shape) {
    return std::pair(operation(job.comm_type, shape), shape);
  });
  assemble(job, "all", listed, output_folder + "/result.csv");
  assemble(job, "best", by_key, "best_result.csv");
  assemble(job, "best", listed, "best_result_sorted.csv");
}

}  // namespace accelkit::dynamic_tiling
