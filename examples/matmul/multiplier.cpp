#include "multiplier.h"

namespace {

constexpr size_t tile_elements = 32768;
constexpr size_t group_size = 64;
constexpr size_t alignment = 256;  // elements

// The tiling is in arguments, so that one compilation serves a whole search.
constexpr const char* source = R"(
#ifdef BF16
#define LOAD(matrix, index) as_float((uint)(matrix)[index] << 16)
#else
#define LOAD(matrix, index) vload_half(index, (global const half*)(matrix))
#endif

// Steps are between rows, between columns, and between matrices. Each work-item takes patches of
// 4 x 4 from its group's tile; those at an edge repeat the last row or column, and drop it again.
kernel void matmul(global const ushort* a, global const ushort* b, global float* c, ulong4 a_step,
                   ulong4 b_step, uint m, uint n, uint depth, uint m0, uint n0, uint first, uint end) {
  a += get_group_id(2) * a_step.z;
  c += get_group_id(2) * m * n;
  for (uint patch = get_local_id(0); patch < m0 / 4 * (n0 / 4); patch += get_local_size(0)) {
    uint row = first + get_group_id(1) * m0 + patch / (n0 / 4) * 4;
    uint column = get_group_id(0) * n0 + patch % (n0 / 4) * 4;
    if (row >= end || column >= n) continue;
    ulong4 i = convert_ulong4(min(row + (uint4)(0, 1, 2, 3), end - 1)) * a_step.x;
    ulong4 j = convert_ulong4(min(column + (uint4)(0, 1, 2, 3), n - 1)) * b_step.y;
    float16 sum = 0;
    for (uint k = 0; k < depth; ++k, i += a_step.y, j += b_step.x) {
      float4 x = (float4)(LOAD(a, i.x), LOAD(a, i.y), LOAD(a, i.z), LOAD(a, i.w));
      float4 y = (float4)(LOAD(b, j.x), LOAD(b, j.y), LOAD(b, j.z), LOAD(b, j.w));
      sum.s0123 += x.x * y;
      sum.s4567 += x.y * y;
      sum.s89ab += x.z * y;
      sum.scdef += x.w * y;
    }
    float sums[16];
    vstore16(sum, 0, sums);
    for (uint e = 0; e < 16; ++e) {
      if (row + e / 4 < end && column + e % 4 < n) c[(ulong)(row + e / 4) * n + column + e % 4] = sums[e];
    }
  }
})";

size_t divide_up(size_t value, size_t step) {
  return (value + step - 1) / step;
}

cl::Device find_device(size_t number) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    all.insert(all.end(), devices.begin(), devices.end());
  }
  if (all.empty()) throw std::runtime_error("there is no OpenCL device");
  return all[number % all.size()];
}

cl_ulong4 steps(Layout layout, size_t pitch) {
  return {
      {layout.is_transposed ? 1 : pitch, layout.is_transposed ? pitch : 1, layout.lines() * pitch}};
}

}  // namespace

Multiplier::Multiplier(const Problem& problem, size_t device, size_t m0,
                       const std::vector<uint16_t>& b)
    : problem_(problem), m0_(m0), context_(find_device(device)), queue_(context_) {
  if (m0 % 4 != 0 || tile_elements % (4 * m0) != 0)
    throw std::runtime_error("m0 must be a power of two, from 4 to 8192");
  const cl::Program program(context_, source);
  program.build(problem.is_bf16 ? "-DBF16" : "");
  kernel_ = cl::Kernel(program, "matmul");
  const size_t factors = problem.factors();
  a_ = cl::Buffer(context_, CL_MEM_READ_ONLY,
                  factors * problem.a.lines() * pitch(problem.a) * sizeof(uint16_t));
  b_ = cl::Buffer(context_, CL_MEM_READ_ONLY,
                  problem.b.lines() * pitch(problem.b) * sizeof(uint16_t));
  c_ = cl::Buffer(context_, CL_MEM_WRITE_ONLY,
                  factors * problem.a.rows * problem.b.columns * sizeof(float));
  write_rows(b_, problem.b, 1, b.data(), {0, problem.b.rows});
  queue_.finish();
}

// Padding aligns every line. Very long lines always get some, so that they do not share cache sets.
size_t Multiplier::pitch(Layout layout) const {
  const size_t length = layout.length();
  if (!problem_.is_padded()) return length;
  return divide_up(length + (length >= 65536 ? 1 : 0), alignment) * alignment;
}

void Multiplier::write_rows(const cl::Buffer& buffer, Layout layout, size_t matrices,
                            const uint16_t* host, Rows rows) {
  using Triple = std::array<size_t, 3>;
  constexpr size_t bytes = sizeof *host;
  const Triple origin =
      layout.is_transposed ? Triple{rows.first * bytes, 0, 0} : Triple{0, rows.first, 0};
  const Triple region = layout.is_transposed
                            ? Triple{rows.count() * bytes, layout.lines(), matrices}
                            : Triple{layout.length() * bytes, rows.count(), matrices};
  const size_t line = pitch(layout) * bytes;
  queue_.enqueueWriteBufferRect(buffer, CL_FALSE, origin, origin, region, line,
                                layout.lines() * line, layout.length() * bytes,
                                layout.size() * bytes, host);
}

void Multiplier::upload(const std::vector<uint16_t>& a, Rows rows) {
  write_rows(a_, problem_.a, problem_.factors(), a.data(), rows);
}

cl::Event Multiplier::multiply(Rows rows, std::vector<float>& c) {
  const size_t m = problem_.a.rows;
  const size_t n = problem_.b.columns;
  const size_t n0 = tile_elements / m0_;
  cl_uint argument = 0;
  for (const cl::Buffer& buffer : {a_, b_, c_}) kernel_.setArg(argument++, buffer);
  for (const Layout layout : {problem_.a, problem_.b})
    kernel_.setArg(argument++, steps(layout, pitch(layout)));
  for (const size_t value : {m, n, problem_.a.columns, m0_, n0, rows.first, rows.end})
    kernel_.setArg(argument++, static_cast<cl_uint>(value));
  queue_.enqueueNDRangeKernel(
      kernel_, cl::NullRange,
      {divide_up(n, n0) * group_size, divide_up(rows.count(), m0_), problem_.factors()},
      {group_size, 1, 1});
  cl::Event done;
  for (size_t factor = 0; factor < problem_.factors(); ++factor) {
    const size_t start = (factor * m + rows.first) * n;
    queue_.enqueueReadBuffer(c_, CL_FALSE, start * sizeof(float), rows.count() * n * sizeof(float),
                             &c[start], nullptr, &done);
  }
  queue_.flush();
  return done;
}
