#include "readers/ascend/csv.h"

#include <fmt/core.h>

#include "readers/ascend/forms.h"
#include "readers/ascend/tasks.h"
#include "readers/csv/events.h"
#include "readers/text/numbers.h"

namespace accelkit {
namespace ascend {
namespace {

// Titles vary with the table and the release.
struct Columns {
  explicit Columns(const csv::Header& header)
      : name(header.find({"Op Name", "Name", "kernel_name"})),
        start(header.find({"Task Start Time(us)", "Start Time(us)", "task_start(us)"})),
        duration(header.find({"Task Duration(us)", "Duration(us)", "task_time(us)"})),
        operator_type(header.find({"OP Type", "Type"})),
        task_type(header.find({"kernel_type"})),
        core(header.find({"Accelerator Core", "Task Type", "kernel_type"})),
        device(header.find({"Device_id"})),
        stream(header.find({"Stream ID"})),
        blocks(header.find({"Block Dim", "Block Num"})),
        step(header.find({"Step Id"})) {}

  csv::Place name, start, duration, operator_type;
  csv::Place task_type;  // of task_time, which lists more than kernels
  csv::Place core, device, stream, blocks, step;
};

bool is_header(const csv::Header& header) {
  const Columns columns(header);
  return columns.name && columns.start && columns.duration;
}

void read_table(const csv::Header& header, VendorBuilder& builder) {
  builder.device_word = "NPU";
  const Columns column(header);
  // A table that names no device is of one.
  const int64_t only_device = std::max<int64_t>(number_after(builder.path, "/device_"), 0);
  std::map<int64_t, Interval> steps;
  csv::read_events(header, builder, [&](csv::Row& row) {
    const std::string_view name = row.name(column.name);
    const std::optional<Kind> kind =
        column.task_type ? kind_of_task(row.text(column.task_type), name) : Kind::kernel;
    Event event =
        lasting(row.timestamp_in_microseconds(column.start), row.microseconds(column.duration));
    if (!kind) return leave_out_task(event, row.text(column.task_type), name, builder);
    const int64_t step = row.integer(column.step);
    if (step != no_value && builder.is_timed(*kind, event[Value::start], event[Value::duration]) &&
        builder.observe(event)) {
      const Interval time{event[Value::start], event[Value::start] + event[Value::duration]};
      const auto known = steps.try_emplace(step, time).first;
      known->second = hull(known->second, time);
    }
    if (!builder.admit(*kind, event)) return;
    event[Ref::device] =
        builder.device(column.device ? unless_none(row.integer(column.device)) : only_device);
    event[Value::stream] = unless_none(row.integer(column.stream));
    if (const int64_t blocks = row.integer(column.blocks); blocks > 0) set_blocks(event, blocks);
    const Task task{name, row.text(column.operator_type), row.text(column.core)};
    if (is_numbered_collective(name)) return add_collective(event, name, builder);
    add_task(event, *kind, task, builder);
  });
  for (const auto& [step, time] : steps) {
    builder.add_range(between(time.start, time.end), fmt::format("ProfilerStep#{}", step),
                      "PyTorch");
  }
}

}  // namespace
}  // namespace ascend

std::optional<VendorFile> recognize_ascend_csv(const Source& source) {
  const std::optional<csv::Header> header = csv::find_header(source.text, ascend::is_header);
  if (!header) return std::nullopt;
  const ascend::Columns column(*header);
  const Form* form = header->find({"Op Name"}) ? &ascend::op_summary : &ascend::kernel_details;
  return ascend::at_home(
      {.path = source.path,
       .form = column.task_type ? &ascend::task_time : form,
       .read = std::bind_front(ascend::read_table, *header),
       .first_time = csv::first_value(source.path, source.text, *header, [&](csv::Row& row) {
         return row.microseconds(column.start);
       })});
}

}  // namespace accelkit
