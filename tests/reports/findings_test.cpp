#include <gmock/gmock.h>

#include "reports/collective_waits.h"
#include "reports/report.h"

namespace accelkit {
namespace {

using testing::HasSubstr;

constexpr int64_t millisecond = 1'000'000;

// Copies and computes in turn, on CPUs `first` to `last`, with a GPU next to CPUs 8-15 and 24-31.
StoredTrace placed_rank(const Needs& needs, size_t first, size_t last) {
  StoredTrace trace(needs);
  trace.program = "my app";
  trace.processes[0].cpus.resize(32);
  for (size_t cpu = first; cpu <= last; ++cpu) trace.processes[0].cpus[cpu] = true;
  trace.devices[0] = {0, 0, 0, trace.names.intern("0000:c1:00.0"),
                      trace.names.intern("8-15,24-31")};
  for (int64_t i = 0; i < 20; ++i) {
    Event event;
    event[Value::start] = i * millisecond;
    event[Value::duration] = millisecond;
    trace[i % 2 == 0 ? Kind::copy : Kind::kernel].append(event);
  }
  trace.close();
  return trace;
}

std::vector<Row> findings_on(size_t first, size_t last) {
  const Job job{.ranks = {[=](const Needs& needs) { return placed_rank(needs, first, last); }}};
  std::vector<Row> rows;
  make_report(parse_report_choice("findings"), {job}, {}, std::make_shared<Warnings>())
      .tables[0]
      .rows([&](const Row& row) { rows.push_back(row); });
  return rows;
}

TEST(FarFromGpu, IsFoundWithTheLineThatFixesIt) {
  const std::vector<Row> rows = findings_on(16, 23);
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0][0], Cell("far-from-gpu"));
  EXPECT_THAT(std::get<std::string>(rows[0][5]), HasSubstr("CPUs 16-23, but GPU 0000:c1:00.0"));
  EXPECT_THAT(std::get<std::string>(rows[0][6]), HasSubstr("accelkit run -- PROGRAM"));
}

TEST(FarFromGpu, IsSilentOnARankThatIsNearOrUnbound) {
  EXPECT_TRUE(findings_on(31, 31).empty());
  EXPECT_TRUE(findings_on(0, 31).empty());
}

TEST(CollectiveWaits, ASampleEstimatesWhatItCannotKeep) {
  constexpr int64_t count = 20'000;
  Needs needs;
  add_collective_needs(needs);
  CollectiveWaits waits(2'000);
  for (int64_t rank = 0; rank < 2; ++rank) {
    StoredTrace trace(needs);
    trace.rank = rank;
    for (int64_t i = 0; i < count; ++i) {
      Event call;
      call[Value::start] = 100 * i;
      call[Value::duration] = rank == 0 && i % 4 == 0 ? 50 : 10;
      call[Ref::name] = trace.names.intern("MPI_Allreduce");
      trace[Kind::communication].append(call);
    }
    trace.close();
    waits.add(find_collective_calls(trace), {0, max_time});
  }
  waits.finish();
  EXPECT_GT(waits.sample_stride(), 1);
  EXPECT_NEAR(waits.blame().at({1, no_value}).wait, 10.0 * count, 2.0 * count);
  EXPECT_EQ(waits.blame().at({0, no_value}).wait, 0);
}

}  // namespace
}  // namespace accelkit
