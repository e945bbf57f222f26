#include "tune/trials/throttling.h"

#include "base/statistics.h"
#include "model/counters.h"
#include "profile/machine/kernel_files.h"
#include "tune/trials/launches.h"

namespace accelkit::tune {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Drivers renew their readings about this often, and a reading takes longer than a short trial.
constexpr auto reading_interval = 100ms;
constexpr auto longest_wait = 3s;

// A large kernel always runs at the power limit. That counts only at less than this share of the
// clock that the limit usually allows.
constexpr double least_share_of_clock = 0.9;
constexpr size_t remembered_clocks = 100;

}  // namespace

std::string Throttling::Gpu::read_reason() {
  machine::Readings readings = sensors();
  for (const std::string_view name : {counter::throttled_by_heat, counter::throttled_by_hardware}) {
    if (readings[name] > 0) return std::string(name);
  }
  if (readings[counter::throttled_by_power] == 0) return "";
  const int64_t clock = readings[counter::device_clock];
  if (capped_clocks.size() == remembered_clocks) capped_clocks.erase(capped_clocks.begin());
  const int64_t usual = capped_clocks.empty() ? clock : lower_median(capped_clocks);
  capped_clocks.push_back(clock);
  return static_cast<double>(clock) < least_share_of_clock * static_cast<double>(usual)
             ? std::string(counter::throttled_by_power)
             : "";
}

void Throttling::open_gpus() {
  gpus_.emplace();
  if (runs_elsewhere(spec_)) return;
  for (const place::Gpu& gpu : machine_for(spec_).gpus) {
    if (gpu.part > 0) continue;
    machine::DeviceSensors sensors =
        gpu.vendor == place::Vendor::nvidia
            ? machine::nvml_sensors(gpu.slot.pci)
            : machine::sysfs_sensors(gpu.slot.pci, machine::system_root());
    if (sensors) gpus_->push_back({std::move(sensors)});
  }
}

std::string Throttling::reason() {
  if (!gpus_) open_gpus();
  if (Clock::now() < next_reading_) return reason_;
  reason_.clear();
  for (Gpu& gpu : *gpus_) {
    if (reason_.empty()) reason_ = gpu.read_reason();
  }
  next_reading_ = Clock::now() + reading_interval;
  is_lasting_ &= !reason_.empty();
  return reason_;
}

bool Throttling::wait_for_end(const HeldSignals& signals) {
  for (const auto end = Clock::now() + longest_wait; !is_lasting_ && Clock::now() < end;) {
    check_interrupt(signals, reading_interval);
    if (reason().empty()) return true;
  }
  is_lasting_ = true;
  return false;
}

}  // namespace accelkit::tune
