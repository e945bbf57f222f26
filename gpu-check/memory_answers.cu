// Kernels whose accesses are known exactly. memory_checks.py has the answers.
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define KERNEL extern "C" __global__ void

namespace {

constexpr int threads = 1024;
constexpr int block = 128;

__device__ int own_index() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

}  // namespace

KERNEL copy_values(const int* in, int* out, int stride) {
  const int value = in[own_index() * stride];  // the load
  out[own_index()] = value;
}

KERNEL count_up(int* counters) {
  atomicAdd(&counters[own_index()], 1);
}

KERNEL store_through(int* const* pointers) {
  *pointers[own_index()] = 1;
}

KERNEL load_often(const volatile int* in, int times) {
  for (int i = 0; i < times; ++i) static_cast<void>(+in[own_index()]);
}

KERNEL copy_async(const int4* in) {
#if __CUDA_ARCH__ >= 800
  __shared__ int4 tile[block];
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16; cp.async.wait_all;"
               :
               : "r"(shared_address(&tile[threadIdx.x])), "l"(&in[own_index()]));
#endif
}

// For one thread.
KERNEL copy_in_bulk(const int* in, int* out) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(16) int tile[threads];
  __shared__ unsigned long long barrier;
  asm volatile(R"({
      .reg .pred done;
      mbarrier.init.shared.b64 [%0], 1;
      fence.proxy.async;
      mbarrier.arrive.expect_tx.shared.b64 _, [%0], 4096;
      cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], 4096, [%0];
    again:
      mbarrier.try_wait.parity.shared.b64 done, [%0], 0;
      @!done bra again;
      cp.async.bulk.global.shared::cta.bulk_group [%3], [%1], 2048;
      cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%3 + 2048], [%1], 1024;
      cp.async.bulk.commit_group;
      cp.async.bulk.wait_group 0;
    })"
               :
               : "r"(shared_address(&barrier)), "r"(shared_address(tile)), "l"(in), "l"(out));
#endif
}

KERNEL fetch_texture(cudaTextureObject_t in, int* out) {
  out[own_index()] = tex1Dfetch<int>(in, own_index());
}

// Gives up after some seconds.
KERNEL await_flag(const volatile int* flag, int* seen) {
  const long long start = clock64();
  while (*flag == 0 && clock64() - start < 5'000'000'000) __nanosleep(1000);
  *seen = *flag;
}

namespace {

void require(bool holds, const char* problem) {
  if (holds) return;
  fprintf(stderr, "memory_answers: %s\n", problem);
  exit(1);
}

void check(cudaError_t result) {
  require(result == cudaSuccess, cudaGetErrorString(result));
}

void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

int* zeros(size_t count) {
  int* values;
  check(cudaMalloc(&values, count * sizeof(int)));
  check(cudaMemset(values, 0, count * sizeof(int)));
  return values;
}

int first_of(const int* values) {
  int value = 0;
  check(cudaMemcpy(&value, values, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

void counts() {
  int* in = zeros(8 * threads);
  int* out = zeros(threads);
  for (const int stride : {1, 8}) copy_values<<<threads / block, block>>>(in, out, stride);
  for (int i = 0; i < 40; ++i) count_up<<<threads / block, block>>>(out);
  finish();
  require(first_of(out) == 40, "the kernels gave a wrong result");
}

// It prints the device's major version. Older ones lack some of the instructions.
void copies() {
  int major = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  printf("%d\n", major);
  int* in = zeros(4 * threads);
  int* out = zeros(threads);
  copy_async<<<threads / block, block>>>(reinterpret_cast<int4*>(in));
  copy_in_bulk<<<1, 1>>>(in, out);
  finish();
}

void textures() {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear.devPtr = zeros(threads);
  resource.res.linear.desc = cudaCreateChannelDesc<int>();
  resource.res.linear.sizeInBytes = threads * sizeof(int);
  const cudaTextureDesc sampling{};
  cudaTextureObject_t in;
  check(cudaCreateTextureObject(&in, &resource, &sampling, nullptr));
  fetch_texture<<<threads / block, block>>>(in, zeros(threads));
  finish();
}

void graph() {
  int* counters[]{zeros(threads), zeros(2 * threads)};
  finish();
  cudaStream_t stream;
  cudaGraph_t captured;
  cudaGraphExec_t runnable;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 2; ++i)
    count_up<<<(i + 1) * threads / block, block, 0, stream>>>(counters[i]);
  check(cudaStreamEndCapture(stream, &captured));
  check(cudaGraphInstantiateWithFlags(&runnable, captured, 0));
  for (int i = 0; i < 20; ++i) check(cudaGraphLaunch(runnable, stream));
  finish();
  require(first_of(counters[1]) == 20, "the graph gave a wrong result");
}

void allocations() {
  std::vector<int*> pointers(160 * block);
  for (int*& pointer : pointers) check(cudaMalloc(&pointer, sizeof(int)));
  int** table;
  const size_t bytes = pointers.size() * sizeof(int*);
  check(cudaMalloc(&table, bytes));
  check(cudaMemcpy(table, pointers.data(), bytes, cudaMemcpyHostToDevice));
  store_through<<<160, block>>>(table);
  finish();
}

void kinds() {
  constexpr size_t bytes = threads * sizeof(int);
  int* values[3];
  check(cudaMallocManaged(&values[0], bytes));
  check(cudaMallocHost(&values[1], 2 * bytes));
  check(cudaMallocAsync(&values[2], 3 * bytes, nullptr));
  check(cudaMemset2D(values[2], 1024, 0, 512, 4));
  const std::vector<int> host(threads, 1);
  for (int i = 0; i < 2; ++i)
    check(cudaMemcpy(values[2], host.data(), bytes, cudaMemcpyHostToDevice));
  for (int* each : values) count_up<<<threads / block, block>>>(each);
  check(cudaFreeAsync(values[2], nullptr));
  finish();
  check(cudaFree(values[0]));
  check(cudaFreeHost(values[1]));
}

// The first round loads both kernels and gives each stream its counters, either of which may wait.
void concurrency() {
  int* flags = zeros(2);
  int* seen = zeros(1);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  count_up<<<1, 1, 0, streams[0]>>>(flags);
  await_flag<<<1, 1, 0, streams[1]>>>(flags, seen);
  finish();
  await_flag<<<1, 1, 0, streams[1]>>>(flags + 1, seen);
  count_up<<<1, 1, 0, streams[0]>>>(flags + 1);
  finish();
  require(first_of(seen) == 1, "a launch waited for its kernel");
}

void no_wait() {
  count_up<<<threads / block, block>>>(zeros(threads));
}

// It prints the seconds from the launch until the counts are stored, after a small launch.
void loads(int times) {
  constexpr int many_threads = 1 << 20;
  const int* in = zeros(many_threads);
  load_often<<<1, 32>>>(in, 1);
  finish();
  const auto start = std::chrono::steady_clock::now();
  load_often<<<many_threads / block, block>>>(in, times);
  finish();
  printf("%.9f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> cases{
      {"counts", counts},           {"copies", copies},
      {"textures", textures},       {"graph", graph},
      {"allocations", allocations}, {"kinds", kinds},
      {"concurrency", concurrency}, {"no_wait", no_wait},
      {"timed", [] { loads(30); }}, {"flood", [] { loads(4097); }}};
  require(count == 2 && cases.count(arguments[1]) == 1, "name one case");
  cases.at(arguments[1])();
}
