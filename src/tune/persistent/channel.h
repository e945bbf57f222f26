#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "tune/trials/keeper.h"
#include "tune/trials/processes.h"

namespace accelkit::tune {

// Carries the protocol's bytes to and from one rank of a persistent program. No method blocks.
class Channel {
 public:
  virtual ~Channel() = default;

  virtual void send(std::string_view text) = 0;
  // Returns what has arrived since the last call.
  virtual std::string receive() = 0;
  // Tells the rank that there are no more requests.
  virtual void close() = 0;
  // Returns how the rank has ended. All that it sent can be received by then.
  virtual std::optional<ExitStatus> ending() = 0;
  // One of these becomes readable when there is news. Without any, the channel must be polled.
  [[nodiscard]] virtual std::vector<int> descriptors() const = 0;
};

// Starts a process on this node, and lets it run until it ends or is no longer wanted.
std::unique_ptr<Keeper> keep_running(const Launch& launch, const std::string& folder,
                                     const HeldSignals& signals);

// Starts a rank on this node, with a pipe in each direction.
class PipeChannel : public Channel {
 public:
  PipeChannel(Launch launch, const std::string& folder, const HeldSignals& signals);

  void send(std::string_view text) override;
  std::string receive() override;
  void close() override { requests_.write_end = Descriptor(); }
  std::optional<ExitStatus> ending() override { return keeper_->ending(); }
  [[nodiscard]] std::vector<int> descriptors() const override {
    return {answers_.read_end.get(), keeper_->descriptor()};
  }

 private:
  Pipe requests_ = make_pipe();
  Pipe answers_ = make_pipe();
  std::unique_ptr<Keeper> keeper_;
};

}  // namespace accelkit::tune
