#pragma once

#include <map>

#include "model/stored_trace.h"

namespace accelkit {

// Finds who is waited for in calls that need only some ranks: messages, their completions, and
// collectives with a root. These are not matched one by one. Instead, the rank that spends least
// time in communication is taken to be the one that the others wait for, and its time in these
// calls to be what they cost without any waiting.
class MessageWaits {
 public:
  struct Times {
    int64_t in_messages = 0;  // Calls that overlap count once.
    int64_t longest = 0;
    int64_t in_all_calls = 0;

    template <class Archive>
    void serialize(Archive& archive) {
      archive(in_messages, longest, in_all_calls);
    }
  };

  static void add_needs(Needs& needs);

  static Times measure(const StoredTrace& trace, Interval steady);

  void add(int64_t rank, const Times& times);

  [[nodiscard]] const std::map<int64_t, Times>& by_rank() const { return by_rank_; }

  // The rank that the others wait for, or no_value if fewer than two ranks communicate.
  [[nodiscard]] int64_t latest_rank() const { return by_rank_.size() < 2 ? no_value : latest_; }

  [[nodiscard]] int64_t waited(int64_t rank) const;

  // What the average other rank waited for latest_rank().
  [[nodiscard]] int64_t average_wait() const;

 private:
  std::map<int64_t, Times> by_rank_;
  int64_t latest_ = no_value;
};

}  // namespace accelkit
