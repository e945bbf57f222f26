// The parts of the dynamic-tiling drop-in. docs/dynamic-tiling.md describes what they give.
#pragma once

#include <array>

#include "tune/tune.h"

namespace accelkit::dynamic_tiling {

struct Shape {
  int m;
  int k;
  int n;
  int transpose_a;
  int transpose_b;

  auto operator<=>(const Shape&) const = default;
  [[nodiscard]] std::vector<std::string> cells() const;
  [[nodiscard]] std::string file_name() const;
};

inline constexpr std::string_view shape_header = "M,K,N,Transpose A,Transpose B";

// Throws Error.
std::vector<Shape> read_shapes(const std::string& path);

enum CommType {
  allreduce,
  allgather,
  reduce_scatter,
  padded_reduce_scatter,
  allgather_with_a,
  padded_allgather
};

struct Job {
  CommType comm_type = allreduce;
  std::string dtype;  // Either "fp16" or "bf16".
  std::vector<std::string> devices;
  std::vector<Shape> shapes;  // The shapes to run.
  bool is_timed = false;
  bool searches = false;
  int warm_ups = 10;
  int cycles = 3;
  std::string folder;  // The folder of the job's journal.

  std::string example;  // The example's matmul, if the user has built it.
  std::string program;  // This is empty when the example is run.
  bool has_rank_outputs = false;
  std::string kernel;
  std::string pattern;
  std::chrono::nanoseconds timeout = tune::Spec().timeout;
};

// Throws Error if a program of the example that it needs is not built.
tune::Spec spec_of(const Job& job);

// Returns the folder of the shapes files. A program reads its transposes from such a file, so each
// shape gets one of its own.
std::string shapes_folder(const Job& job);

// Stores the results of the job's shapes, and writes the three result files from the stored results
// of all shapes in `listed`.
void write_results(const Job& job, const tune::Spec& spec, const tune::Result& result,
                   const std::vector<Shape>& listed, const std::string& output_folder);

}  // namespace accelkit::dynamic_tiling
