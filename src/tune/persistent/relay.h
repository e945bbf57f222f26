// A launcher's ranks may be on other hosts, which share only the tuning's folder. So each rank's
// agent relays the protocol between the rank's pipes and two files, to which both sides append.
#pragma once

#include "tune/persistent/channel.h"

namespace accelkit::tune {

// Returns how long to sleep before looking at a file again. A long wait is polled seldom.
std::chrono::nanoseconds polling_pause(std::chrono::nanoseconds waited);

// Reads what another process appends to a file.
class FileFollower {
 public:
  explicit FileFollower(std::string path) : path_(std::move(path)) {}

  std::string read_more();

 private:
  std::string path_;
  uint64_t offset_ = 0;
};

// The tuner's end of one rank's files.
class FileChannel : public Channel {
 public:
  FileChannel(const std::string& dir, int rank);

  // Returns the number of ranks, once the agents of all have started.
  static std::optional<int> count_ranks(const std::string& dir);

  void send(std::string_view text) override;
  std::string receive() override;
  void close() override;
  std::optional<ExitStatus> ending() override { return ending_; }
  [[nodiscard]] std::vector<int> descriptors() const override { return {}; }

 private:
  std::string requests_;
  FileFollower answers_;
  std::string last_words_;  // What has followed the mark that ends the answers, with that mark.
  std::optional<ExitStatus> ending_;
};

// Runs a rank as its agent, and returns when the tuner has no more requests.
ExitStatus relay(const Launch& launch, const std::string& dir, int rank, int ranks);

}  // namespace accelkit::tune
