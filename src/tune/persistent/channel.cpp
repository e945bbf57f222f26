#include "tune/persistent/channel.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "tune/journal/files.h"
#include "tune/trials/launches.h"

namespace accelkit::tune {
namespace {

// A path reaches the pipe even through a wrapper that closes inherited descriptors, and unlike a
// named pipe it needs nothing of the file system.
std::string path_of(const Descriptor& descriptor) {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor.get());
}

}  // namespace

std::unique_ptr<Keeper> keep_running(const Launch& launch, const std::string& folder,
                                     const HeldSignals& signals) {
  return std::make_unique<Keeper>(
      [&] { return run_all({launch}, folder, std::chrono::years(10), signals).status; });
}

PipeChannel::PipeChannel(Launch launch, const std::string& folder, const HeldSignals& signals) {
  fcntl(answers_.read_end.get(), F_SETFL, O_NONBLOCK);
  fcntl(requests_.write_end.get(), F_SETFL, O_NONBLOCK);
  launch.variables.emplace_back("ACCELKIT_REQUESTS", path_of(requests_.read_end));
  launch.variables.emplace_back("ACCELKIT_ANSWERS", path_of(answers_.write_end));
  add_own_folder(launch.variables, "PYTHONPATH", "trials");
  keeper_ = keep_running(launch, folder, signals);
}

void PipeChannel::send(std::string_view text) {
  write_all(requests_.write_end.get(), text, "the program does not read its requests");
}

std::string PipeChannel::receive() {
  std::array<char, 1 << 16> buffer;  // A pipe holds no more than this.
  const ssize_t count = read(answers_.read_end.get(), buffer.data(), buffer.size());
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

}  // namespace accelkit::tune
