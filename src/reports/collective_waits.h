#pragma once

#include <map>
#include <unordered_map>

#include "analysis/collectives.h"

namespace accelkit {

// Finds who was last in each collective. All members leave one together, so the member with the
// shortest time in it came last, and the others waited for as long as theirs is longer. No two
// ranks' clocks are compared.
class CollectiveWaits {
 public:
  using Member = std::pair<int64_t, int64_t>;  // its rank, and CollectiveCall::member

  struct Collective {
    int64_t members = 0;
    int64_t shortest = 0;
    int64_t longest = 0;
    double total = 0;
    double total_own_time = 0;  // See CollectiveCall::own_time.
    int64_t last_own_time = 0;
    Member last;
    NameId name = 0;
    bool is_kernel = false;
    bool is_steady = true;  // on all its members

    // Returns how long a member other than the last waited, on average.
    [[nodiscard]] double wait() const;

    // Returns that wait without the part that an earlier collective accounts for, so that the
    // results can be summed.
    [[nodiscard]] double own_wait() const;
  };

  // What one member made others wait.
  struct Blame {
    int64_t times_last = 0;
    double wait = 0;
    double longest_wait = 0;
  };

  // Beyond `most_kept` collectives it keeps an even sample, and scales the blame.
  explicit CollectiveWaits(size_t most_kept) : most_kept_(most_kept) {}

  void add(const RankCollectives& rank, Interval steady);

  // Call this after the last rank. It drops collectives that have one member or cannot be matched.
  void finish();

  // Returns the call's collective, or null if that was dropped.
  [[nodiscard]] const Collective* find(const CollectiveCall& call) const;

  // Returns each member's blame for the collectives in the steady state.
  [[nodiscard]] std::map<Member, Blame> blame() const;

  // The name of the collective in which the member made others wait most.
  [[nodiscard]] std::string costliest_for(Member member) const;

  [[nodiscard]] int64_t steady_count() const;
  [[nodiscard]] int64_t sample_stride() const { return static_cast<int64_t>(stride_); }

  // What a reader of the results must know.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  using Key = std::pair<uint64_t, int64_t>;  // series, position
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };
  struct Counted {
    int64_t count = 0;
    NameId name = 0;
    bool is_uneven = false;
  };

  void compare_counts(const RankCollectives& rank);
  [[nodiscard]] bool is_sampled(const Key& key) const {
    return (KeyHash()(key) & (stride_ - 1)) == 0;
  }

  size_t most_kept_;
  size_t stride_ = 1;
  Names names_;
  std::unordered_map<Key, Collective, KeyHash> collectives_;
  std::map<uint64_t, Counted> counted_series_;
  std::map<Member, Blame> members_;  // each with no blame
};

}  // namespace accelkit
