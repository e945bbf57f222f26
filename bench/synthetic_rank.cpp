// Writes the records of one rank of a made-up training job, through the collectors' own writer and
// much faster than a device could. Run it under `accelkit profile`.
// usage: synthetic_rank KERNELS
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "capture/writer.h"

namespace {

using namespace accelkit::capture;

constexpr int64_t kernels_in_a_step = 2'000;
constexpr int64_t kernels_in_a_layer = 50;  // The last of each layer is a collective.
constexpr size_t distinct_kernels = 200;
constexpr int64_t launch_time = 5'000;

class Simulation {
 public:
  explicit Simulation(int rank) : random_(rank) {
    write(DeviceRecord{.id = 1, .name = name_id("Synthetic GPU"), .pci = name_id("0000:c1:00.0")});
    for (size_t i = 0; i < distinct_kernels; ++i) {
      kernels_.push_back(name_id("void at::native::elementwise_kernel<128, " + std::to_string(i) +
                                 ", at::native::Functor<float>>(int, float*, float const*)"));
    }
  }

  void run_step(int64_t kernels) {
    write(RangePushRecord{.time = host_}, "train_step");
    host_ += 3'000'000;  // The host loads a batch.
    for (int64_t i = 1; i <= kernels; ++i)
      launch(i % kernels_in_a_layer == 0 ? all_reduce_ : kernels_[i % distinct_kernels]);
    write(
        CallRecord{.start = host_, .end = device_ + 2'000, .correlation = ++calls_, .name = sync_});
    host_ = device_ + 2'000;
    write(RangePopRecord{.time = host_});
  }

 private:
  void launch(NameId kernel) {
    write(CallRecord{host_, host_ + launch_time, ++calls_, launch_, 0, 1});
    const int64_t start = std::max(device_ + 1'000, host_ + 2 * launch_time);
    device_ = start + 2'000 + static_cast<int64_t>(random_() % 20'000);
    write(KernelRecord{{start, device_, calls_, 1, 7}, {64, 1, 1}, {128, 1, 1}, kernel});
    host_ += launch_time + 1'000;
  }

  std::minstd_rand random_;
  int64_t host_ = now();
  int64_t device_ = host_;
  uint64_t calls_ = 0;
  std::vector<NameId> kernels_;
  NameId launch_ = name_id("cudaLaunchKernel");
  NameId sync_ = name_id("cudaDeviceSynchronize");
  NameId all_reduce_ = name_id("ncclDevKernel_AllReduce_Sum_f32_RING_LL");
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || !start_from_environment("synthetic")) {
    fputs("usage: accelkit profile -- synthetic_rank KERNELS\n", stderr);
    return 2;
  }
  Simulation rank(own_rank().number + 1);
  for (int64_t left = strtoll(argv[1], nullptr, 10); left > 0; left -= kernels_in_a_step)
    rank.run_step(std::min(left, kernels_in_a_step));
  finish();
}
