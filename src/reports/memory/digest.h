#pragma once

#include "engine/input.h"
#include "model/memory.h"

namespace accelkit {

// The overview's part on memory accesses. It has no sentences or rows if none were recorded.
class MemoryDigest {
 public:
  static void add_needs(Needs& needs);

  MemoryDigest(const Input& input, size_t most_rows) : input_(input), most_rows_(most_rows) {}

  void add(const Trace& trace);

  // Appends its sentences and tables.
  void finish(Document& document) const;

 private:
  struct Sum {
    int64_t launches = 0;  // those observed
    AccessCounts counts;

    void add(const Launch& launch);
    [[nodiscard]] int64_t accesses() const { return counts.accesses(); }
  };

  [[nodiscard]] Table sum_table(std::string name, std::string title,
                                const std::map<std::string, Sum>& sums) const;
  void add_allocations(const Trace& trace);
  void add_lead(std::vector<std::string>& lead) const;

  const Input& input_;
  size_t most_rows_;  // of each table
  std::string backend_;
  int64_t launches_ = 0;
  int64_t working_set_ = 0;
  int64_t footprint_ = 0;
  Sum all_;
  std::map<std::string, Sum> kernels_;
  std::map<std::string, Sum> operators_;
  std::multimap<int64_t, Row, std::greater<>> allocations_;  // by accesses
};

}  // namespace accelkit
