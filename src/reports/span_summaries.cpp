// The reports on spans: OpenMP, OpenACC, system calls, libraries and the network.
#include <fmt/format.h>

#include "model/spans.h"
#include "reports/report.h"
#include "reports/summary.h"

namespace accelkit {
namespace {

// Summarises the spans of one category by name or, without one, all by category and name.
Summary summarize_spans(const Input& input, std::string_view wanted = {}) {
  const auto add = [&](const Slice& slice, Summary& summary) {
    const Events& spans = slice[Kind::span];
    const std::span<const uint32_t> categories = spans[Ref::category];
    Column<int64_t> durations(spans.size());
    for (RowIndex row = 0; row < spans.size(); ++row) {
      const std::string& category = slice.names[categories[row]];
      // The lengths of the network's sampling periods say nothing about the program.
      const bool counts =
          wanted.empty() ? category != span_category::send_waits : category == wanted;
      durations[row] = counts ? spans.duration(row) : no_value;
    }
    const Grouping groups = group_rows(spans.size(), [&](RowIndex row) {
      return group_key(categories[row], spans[Ref::name][row]);
    });
    summary.add(durations, groups, [&](RowIndex row) {
      const std::string& name = slice.name(Kind::span, row);
      return wanted.empty() ? Row{slice.names[categories[row]], name} : Row{name};
    });
  };
  return summarize_slices(
      input, Needs().add(Kind::span, {Value::duration, Ref::name, Ref::category}), add);
}

Document all_times(const Input& input) {
  return time_summary(summarize_spans(input), "Count", {"Category", "Name"});
}

Document openmp_times(const Input& input) {
  return time_summary(summarize_spans(input, span_category::openmp), "Count", {"Name"});
}

template <const std::string_view& Category>
Document call_times(const Input& input) {
  return time_summary(summarize_spans(input, Category), "Num Calls", {"Name"});
}

constexpr std::array congestion_parameters{
    Parameter{.name = "ticks_threshold", .preset = 10'000, .least = 0, .most = INT64_MAX}};

Document list_congestion(const Input& input) {
  const int64_t threshold = input.arguments.at("ticks_threshold");
  const auto list = [threshold](const Slice& slice, const RowSink& sink) {
    const Events& spans = slice[Kind::span];
    for (const RowIndex row : slice.rows(Kind::span)) {
      const int64_t rate = spans[Value::result][row];
      if (rate <= threshold || slice.names[spans[Ref::category][row]] != span_category::send_waits)
        continue;
      const auto [guid, model] = NetworkDevice::from_name(slice.name(Kind::span, row));
      sink({spans.start(row), spans.end(row), spans.duration(row), rate, fmt::format("{:x}", guid),
            model.empty() ? Cell() : std::string(model)});
    }
  };
  return input.listing_by_slice({{"Start", Unit::timestamp},
                                 {"End", Unit::timestamp},
                                 {"Duration", Unit::duration},
                                 {"Send wait rate (ticks/ms)"},
                                 {"GUID", Unit::text},
                                 {"Device name", Unit::text}},
                                Needs().add(Kind::span, {Value::start, Value::duration,
                                                         Value::result, Ref::name, Ref::category}),
                                list);
}

}  // namespace

const Report span_summary{.name = "spans",
                          .short_name = "spans",
                          .title = "Times in other APIs, such as OpenMP and cuBLAS",
                          .make = all_times};

const Report openmp_summary{.name = "openmp_sum",
                            .short_name = "openmp",
                            .title = "OpenMP event times",
                            .nsys_title = "OpenMP Summary",
                            .make = openmp_times};

const Report openacc_summary{.name = "openacc_sum",
                             .short_name = "openacc",
                             .title = "OpenACC event times",
                             .nsys_title = "OpenACC Summary",
                             .make = call_times<span_category::openacc>};

const Report system_call_summary{.name = "syscall_sum",
                                 .short_name = "syscalls",
                                 .title = "System call times",
                                 .nsys_title = "Syscall Summary",
                                 .make = call_times<span_category::system_call>};

const Report network_congestion{.name = "network_congestion",
                                .short_name = "congestion",
                                .title = "Times when InfiniBand ports waited to send",
                                .nsys_title = "Network Devices Congestion",
                                .parameters = congestion_parameters,
                                .make = list_congestion};

}  // namespace accelkit
