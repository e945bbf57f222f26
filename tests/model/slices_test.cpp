#include "model/slices.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "properties.h"

namespace accelkit {
namespace {

std::vector<int64_t> column_of(const Events& events, Value value) {
  return {events[value].begin(), events[value].end()};
}

RC_GTEST_PROP(PackedColumn, GivesBackAnyNumbers, ()) {
  constexpr std::array<int64_t, 8> spreads{
      1, 255, 256, 65'535, 65'536, UINT32_MAX, int64_t{1} << 32, INT64_MAX};
  const int64_t spread = spreads[pick(spreads.size())];
  const int64_t least = spread == INT64_MAX ? *rc::gen::element<int64_t>(0, no_value + 1)
                                            : *rc::gen::arbitrary<int32_t>();
  const auto values = *rc::gen::nonEmpty(rc::gen::container<std::vector<int64_t>>(
      rc::gen::element(least, least + spread / 2, least + spread, no_value)));
  const size_t first = pick(static_cast<int>(values.size()));
  std::vector<int64_t> unpacked(values.size() - first);
  PackedColumn(values).unpack(first, unpacked);
  RC_ASSERT(std::ranges::equal(unpacked, std::span(values).subspan(first)));
}

const Fields timed{Value::start, Value::duration, Value::correlation};

// Events in no order, with many ties.
Events random_events(int most) {
  Events events(timed);
  for (int count = pick(most); count > 0; --count) {
    Event event;
    event[Value::start] = pick(60) - 5;
    event[Value::duration] = pick(4) == 0 ? pick(60) : pick(3);
    event[Value::correlation] = pick(8) == 0 ? no_value : pick(40);
    events.append(event);
  }
  return events;
}

RC_GTEST_PROP(EventStore, LoadsInTheOrderOfTheSource, ()) {
  const TinySlices slices;
  Events events = random_events(200);
  const Interval window{pick(20), 20 + pick(50)};
  const bool filters_while_reading = pick(2) == 0;
  EventStore store(timed, filters_while_reading ? window : all_time);
  store.append(events);
  store.close();
  if (!filters_while_reading) store.keep_overlapping(window);

  events.keep_rows([&](RowIndex row) {
    return events.start(row) < window.end && events.end(row) >= window.start;
  });
  const Events loaded = store.load(timed);
  RC_ASSERT(store.size() == events.size());
  for (const Value value : {Value::start, Value::duration, Value::correlation})
    RC_ASSERT(column_of(loaded, value) == column_of(events, value));
}

struct RandomRank {
  RandomRank() {
    for (const Kind kind : kinds) {
      whole[kind] = random_events(30);
      stored[kind].append(whole[kind]);
    }
    stored.close();
  }

  static constexpr std::array kinds{Kind::kernel, Kind::copy, Kind::call, Kind::range};
  TinySlices slices;
  Needs needs = Needs{.context = context::launches | context::ranges | context::transfers}.add(
      kinds, timed | Fields{Ref::id});
  Trace whole;
  StoredTrace stored{needs};
};

RC_GTEST_PROP(Slices, OwnEachEventOnceAndInOrder, ()) {
  const RandomRank rank;
  std::map<Kind, std::vector<std::pair<int64_t, RowIndex>>> seen;
  for_each_slice(rank.stored, rank.needs, [&](const Slice& slice) {
    for (const Kind kind : RandomRank::kinds) {
      for (const RowIndex row : slice.rows(kind))
        seen[kind].emplace_back(slice[kind].start(row), slice[kind][Ref::id][row]);
    }
  });
  for (const Kind kind : RandomRank::kinds) {
    std::vector<std::pair<int64_t, RowIndex>> expected;
    for (RowIndex row = 0; row < rank.whole[kind].size(); ++row)
      expected.emplace_back(rank.whole[kind].start(row), row);
    std::ranges::sort(expected);
    RC_ASSERT(seen[kind] == expected);
  }
}

// Counts the events of one kind that the slice should hold for the sake of a row, and does not.
template <class IsPartner>
size_t count_missing(const RandomRank& rank, const Slice& slice, Kind kind, IsPartner is_partner) {
  size_t missing = 0;
  for (RowIndex id = 0; id < rank.whole[kind].size(); ++id) {
    if (is_partner(rank.whole[kind], id) && std::ranges::count(slice[kind][Ref::id], id) != 1)
      ++missing;
  }
  return missing;
}

RC_GTEST_PROP(Slices, HoldTheContextOfTheirJoins, ()) {
  const RandomRank rank;
  size_t missing = 0;
  for_each_slice(rank.stored, rank.needs, [&](const Slice& slice) {
    const auto same_id_as = [&](Kind kind, RowIndex row) {
      return [id = slice[kind][Value::correlation][row]](const Events& others, RowIndex other) {
        return id != no_value && others[Value::correlation][other] == id;
      };
    };
    for (const RowIndex call : slice.rows(Kind::call))
      missing += count_missing(rank, slice, Kind::copy, same_id_as(Kind::call, call));
    for (const Kind kind : {Kind::kernel, Kind::copy}) {
      for (RowIndex row = 0; row < slice[kind].size(); ++row)
        missing += count_missing(rank, slice, Kind::call, same_id_as(kind, row));
    }
    for (const int64_t launch : slice[Kind::call][Value::start]) {
      missing += count_missing(rank, slice, Kind::range, [&](const Events& ranges, RowIndex range) {
        return ranges.start(range) <= launch && launch <= ranges.end(range);
      });
    }
  });
  RC_ASSERT(missing == 0U);
}

}  // namespace
}  // namespace accelkit
