#include "reports/diff/line_matching.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "base/regex.h"
#include "model/stacks.h"

namespace accelkit {
namespace {

// The lines of one function in one file, in order.
using Function = std::vector<const TimedLine*>;

struct Alignment {
  double score = 0;
  std::vector<std::pair<const TimedLine*, const TimedLine*>> pairs;
};

std::vector<Function> functions_of(const std::vector<TimedLine>& lines) {
  std::map<std::pair<std::string, std::string>, Function> by_name;
  for (const TimedLine& timed : lines)
    by_name[{timed.line.file, timed.line.function}].push_back(&timed);
  std::vector<Function> functions;
  for (auto& [name, function] : by_name) {
    std::ranges::sort(function, {}, [](const TimedLine* timed) { return timed->line.number; });
    functions.push_back(std::move(function));
  }
  return functions;
}

// The shared names are set against those of the line that has more, as far as a baseline would have
// kept them. The square keeps one common operator, such as an addition, from pairing unlike lines
// that happen to be slow. Plain Python has no work to be known by.
double likeness_of_work(const ComparedLine& a, const ComparedLine& b) {
  if (a.work.empty() || b.work.empty()) return a.work == b.work ? 0.5 : 0.1;
  const auto shared =
      std::ranges::count_if(a.work, [&](const std::string& name) { return b.work.contains(name); });
  const auto [fewer, more] = std::minmax({a.work.size(), b.work.size()});
  const size_t compared = std::clamp(ComparedLine::most_saved_work, fewer, more);
  return std::pow(static_cast<double>(shared) / static_cast<double>(compared), 2);
}

// Costly lines weigh more, so that lines with a stray sample cannot displace them.
double score_of(const TimedLine& a, const TimedLine& b) {
  constexpr double least_ratio_if_moved = 0.05;
  constexpr double bonus_if_in_place = 1.05;
  const auto [less, more] = std::minmax(a.time, b.time);
  const bool is_in_place = a.line.number == b.line.number;
  const bool has_work = !a.line.work.empty() && !b.line.work.empty();
  if (!is_in_place && !has_work && less < least_ratio_if_moved * more) return 0;
  return likeness_of_work(a.line, b.line) * std::sqrt(less) * (1 + less / more) *
         (is_in_place ? bonus_if_in_place : 1);
}

// Returns the pairs with the highest score that keep both orders, as Needleman and Wunsch do.
Alignment align(const Function& before, const Function& after) {
  std::vector best(before.size() + 1, std::vector<double>(after.size() + 1));
  for (size_t i = 0; i < before.size(); ++i) {
    for (size_t j = 0; j < after.size(); ++j) {
      best[i + 1][j + 1] =
          std::max({best[i][j] + score_of(*before[i], *after[j]), best[i][j + 1], best[i + 1][j]});
    }
  }
  Alignment alignment{best.back().back(), {}};
  for (size_t i = before.size(), j = after.size(); i > 0 && j > 0;) {
    if (best[i][j] == best[i - 1][j]) {
      --i;
    } else if (best[i][j] == best[i][j - 1]) {
      --j;
    } else {
      alignment.pairs.emplace_back(before[--i], after[--j]);
    }
  }
  return alignment;
}

bool share_work(const Alignment& alignment) {
  return std::ranges::any_of(alignment.pairs, [](const auto& pair) {
    return !pair.first->line.work.empty() && !pair.second->line.work.empty();
  });
}

}  // namespace

std::string ComparedLine::text() const {
  return frame_text({file, number, function});
}

std::map<std::string, std::string> match_lines(const std::vector<TimedLine>& before,
                                               const std::vector<TimedLine>& after) {
  struct Candidate {
    bool keeps_name;
    bool keeps_file;
    Alignment alignment;
    const Function* old_function;
    const Function* new_function;
  };
  const std::vector<Function> old_functions = functions_of(before);
  const std::vector<Function> new_functions = functions_of(after);
  std::vector<Candidate> candidates;
  for (const Function& a : old_functions) {
    for (const Function& b : new_functions) {
      Candidate candidate{a[0]->line.function == b[0]->line.function,
                          a[0]->line.file == b[0]->line.file, align(a, b), &a, &b};
      if (candidate.keeps_name || share_work(candidate.alignment))
        candidates.push_back(std::move(candidate));
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), [](const Candidate& candidate) {
    return std::tuple(candidate.keeps_name, candidate.keeps_file, candidate.alignment.score);
  });

  std::map<std::string, std::string> matches;
  std::set<const Function*> taken;
  for (const Candidate& candidate : candidates) {
    if (taken.contains(candidate.old_function) || taken.contains(candidate.new_function)) continue;
    taken.insert({candidate.old_function, candidate.new_function});
    for (const auto& [a, b] : candidate.alignment.pairs) matches[a->line.text()] = b->line.text();
  }
  return matches;
}

std::set<std::string> functions_in(const std::string& text) {
  static const Regex line(R"(:\d+ \(([^()]+)\))", Regex::Syntax::ecmascript);
  std::set<std::string> functions;
  for (const Regex::Match& match : line.find_all(text)) functions.emplace(*match.first_group);
  return functions;
}

}  // namespace accelkit
