#pragma once

#include <map>

#include "model/trace.h"

namespace accelkit {

// Values on stretches of an allocation's bytes that do not overlap.
template <class Value>
class ByteMap {
 public:
  struct Entry {
    Interval bytes;
    Value value;
  };

  // Takes out, and returns, what lies inside the interval.
  std::vector<Entry> take(Interval bytes) {
    std::vector<Entry> taken;
    auto next = by_end_.upper_bound(bytes.start);
    while (bytes.length() > 0 && next != by_end_.end() && next->second.bytes.start < bytes.end) {
      const auto [old, value] = next->second;
      next = by_end_.erase(next);
      taken.push_back({{std::max(old.start, bytes.start), std::min(old.end, bytes.end)}, value});
      if (old.start < bytes.start) by_end_[bytes.start] = {{old.start, bytes.start}, value};
      if (old.end > bytes.end) by_end_[old.end] = {{bytes.end, old.end}, value};
    }
    return taken;
  }

  // Returns what it replaces.
  std::vector<Entry> put(Interval bytes, const Value& value) {
    std::vector<Entry> replaced = take(bytes);
    if (bytes.length() > 0) by_end_[bytes.end] = {bytes, value};
    return replaced;
  }

 private:
  std::map<int64_t, Entry> by_end_;
};

}  // namespace accelkit
