#pragma once

#include "base/page.h"

namespace accelkit {

// Divides a curve into columns, and keeps the first, the lowest, the highest and the last point of
// each, so that no peak is lost. There must be a point, and they are in order of x.
std::vector<Plot::Point> thinned(const std::vector<Plot::Point>& points, double columns);

// Drops the last entries of a sorted container that has too many.
template <class Ranking>
void keep_first(size_t most, Ranking& ranking) {
  while (ranking.size() > most) ranking.erase(std::prev(ranking.end()));
}

}  // namespace accelkit
