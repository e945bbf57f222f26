#include "analysis/communication.h"

#include <regex.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "model/communication_names.h"
#include "model/interval_set.h"

namespace accelkit {
namespace {

// This wraps POSIX regex, since std::regex overflows the stack on the longest kernel names.
class Pattern {
 public:
  explicit Pattern(const std::string& text) {
    if (const int error = regcomp(&compiled_, text.c_str(), REG_EXTENDED | REG_NOSUB)) {
      std::array<char, 128> cause{};
      regerror(error, &compiled_, cause.data(), cause.size());
      throw UsageError("'{}' is not a regular expression: {}", text, cause.data());
    }
  }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  [[nodiscard]] bool finds(const std::string& text) const {
    return regexec(&compiled_, text.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_{};
};

// Remembers the answer for each name, since a trace has many events and few names.
template <class Test>
auto test_by_name(const Trace& trace, Test test) {
  return [&trace, test,
          answers = std::vector<std::optional<bool>>(trace.names.size())](NameId name) mutable {
    if (!answers[name]) answers[name] = test(trace.names[name]);
    return *answers[name];
  };
}

// Returns the time that each thread spent in collective operators.
std::map<uint32_t, OverlapIndex> collective_time_by_thread(const Trace& trace) {
  const Events& ranges = trace[Kind::range];
  auto is_collective = test_by_name(trace, is_collective_operator);
  std::map<uint32_t, IntervalSet> sets;
  for (RowIndex row = 0; row < ranges.size(); ++row) {
    if (is_collective(ranges[Ref::name][row])) {
      sets[ranges[Ref::thread][row]].add({ranges.start(row), ranges.end(row)});
    }
  }
  std::map<uint32_t, OverlapIndex> by_thread;
  for (auto& [thread, set] : sets) by_thread.emplace(thread, std::move(set));
  return by_thread;
}

using Launch = std::pair<uint32_t, int64_t>;  // a process and a correlation id

// Returns the calls that were made inside collective operators, sorted.
std::vector<Launch> launches_of_collectives(const Trace& trace) {
  const std::map<uint32_t, OverlapIndex> by_thread = collective_time_by_thread(trace);
  std::vector<Launch> launches;
  if (by_thread.empty()) return launches;
  const Events& calls = trace[Kind::call];
  for (RowIndex row = 0; row < calls.size(); ++row) {
    const auto time = by_thread.find(calls[Ref::thread][row]);
    if (time == by_thread.end() || calls[Value::correlation][row] == no_value) continue;
    const Interval call{calls.start(row), std::max(calls.end(row), calls.start(row) + 1)};
    if (time->second.length_in(call) == call.length()) {
      launches.emplace_back(trace.thread(Kind::call, row).process, calls[Value::correlation][row]);
    }
  }
  std::ranges::sort(launches);
  return launches;
}

}  // namespace

Exchange exchange_of_call(std::string_view function) {
  const std::string name = folded(function);
  if (has_any(name, std::array{"wait", "mpitest"})) return Exchange::completion;
  if (has_any(name, std::array{"send", "recv"})) return Exchange::point_to_point;
  constexpr std::array collectives{"reduce", "gather",   "scatter", "broadcast",
                                   "bcast",  "alltoall", "barrier", "scan"};
  return has_any(name, collectives) ? Exchange::collective : Exchange::other;
}

std::string checked_pattern(const std::string& text) {
  const Pattern pattern(text);
  return text;
}

void add_communication_needs(Needs& needs) {
  const Fields place{Value::start, Value::duration, Ref::thread};
  if (needs[Kind::range].empty() && needs[Kind::call].empty()) {
    needs.add(Kind::range, {Ref::exchange});  // for wants_only_collective_operators()
  }
  needs.add(Kind::range, place | Fields{Ref::name});
  needs.add(Kind::call, place | Fields{Value::correlation});
  needs.add(Kind::kernel, {Ref::name, Value::correlation, Ref::process});
}

void mark_communication(Trace& trace, const std::string& pattern) {
  std::optional<Pattern> compiled;
  if (!pattern.empty()) compiled.emplace(pattern);
  auto has_known_name = test_by_name(trace, [&](const std::string& name) {
    return is_communication_kernel(name) || (compiled && compiled->finds(name));
  });
  auto is_frameworks = test_by_name(trace, is_framework_kernel);
  const std::vector<Launch> launches = launches_of_collectives(trace);

  Events& kernels = trace[Kind::kernel];
  const auto serves_collective = [&](RowIndex row) {
    return !launches.empty() && !is_frameworks(kernels[Ref::name][row]) &&
           std::ranges::binary_search(
               launches, Launch(kernels[Ref::process][row], kernels[Value::correlation][row]));
  };
  auto is_pair = test_by_name(trace, [](const std::string& name) {
    return has_any(name, std::array{"Send", "Recv", "_send", "_recv", "_receive"});
  });
  for (RowIndex row = 0; row < kernels.size(); ++row) {
    const NameId name = kernels[Ref::name][row];
    if (is_communication(kernels, row) || !(has_known_name(name) || serves_collective(row)))
      continue;
    kernels[Ref::exchange][row] =
        static_cast<uint32_t>(is_pair(name) ? Exchange::point_to_point : Exchange::collective);
  }
}

}  // namespace accelkit
