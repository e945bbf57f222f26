// The OpenCL half of the matmul: C = A * B, by stripes of rows, in fp32.
#pragma once

#include "problem.h"

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

class Multiplier {
 public:
  // `device` counts through all platforms, and starts again after the last. A work-group computes a
  // tile of m0 rows.
  Multiplier(const Problem& problem, size_t device, size_t m0, const std::vector<uint16_t>& b);

  // These queue their work, and return at once. `a` and `c` hold one matrix for each of the
  // problem's factors, and `rows` are taken from each.
  void upload(const std::vector<uint16_t>& a, Rows rows);
  cl::Event multiply(Rows rows, std::vector<float>& c);

 private:
  void write_rows(const cl::Buffer& buffer, Layout layout, size_t matrices, const uint16_t* host,
                  Rows rows);
  [[nodiscard]] size_t pitch(Layout layout) const;

  Problem problem_;
  size_t m0_;
  cl::Context context_;
  cl::CommandQueue queue_;
  cl::Kernel kernel_;
  cl::Buffer a_;
  cl::Buffer b_;
  cl::Buffer c_;
};
