#include "readers/chrome/kineto.h"

#include <unordered_set>

#include "analysis/communication.h"
#include "model/labels.h"
#include "model/operator_inputs.h"
#include "readers/chrome/kineto_arguments.h"
#include "readers/torch/autograd_ids.h"
#include "readers/torch/frames.h"
#include "readers/torch/inputs.h"

namespace accelkit::chrome {
namespace {

enum class Category {
  unknown,
  ignored,
  kernel,
  copy,
  fill,
  call,
  range,
  python,
  wait,
  xpu_wait,
  collective,
  overhead,
  span
};

// The capitalised categories are those of 2021.
Category category_of(std::string_view text) {
  if (text == "cpu_op" || text == "user_annotation" || text == "Operator") return Category::range;
  if (text == "kernel" || text == "Kernel") return Category::kernel;
  if (text.ends_with("_runtime") || text.ends_with("_driver") || text == "Runtime") {
    return Category::call;
  }
  if (text == "python_function") return Category::python;
  if (text == "gpu_memcpy" || text == "Memcpy") return Category::copy;
  if (text == "gpu_memset" || text == "Memset") return Category::fill;
  if (text == "cuda_sync") return Category::wait;
  if (text == "overhead") return Category::overhead;
  if (text == "Trace") return Category::span;
  if (text == "xpu_sync") return Category::xpu_wait;
  if (text == "collective_comm") return Category::collective;
  // These repeat other events, or are marks and counters.
  constexpr std::array<std::string_view, 10> ignored{
      "gpu_user_annotation", "cuda_event",          "graph_event_node",   "external_correlation",
      "cpu_instant_event",   "cuda_profiler_range", "xpu_scope_profiler", "hardware_counters",
      "mtia_counters",       "mtia_insight"};
  return std::ranges::count(ignored, text) > 0 ? Category::ignored : Category::unknown;
}

// `type` is the name of a c10::ScalarType.
int64_t element_bytes(std::string_view type) {
  if (type.starts_with("Float8")) return 1;
  const ElementType* known = find_element_type(type);
  return known == nullptr ? no_value : known->bytes;
}

std::string_view wait_label_of(std::string_view name) {
  constexpr std::array<std::string_view, 4> names{"Event Sync", "Stream Wait Event", "Stream Sync",
                                                  "Context Sync"};
  return wait_label(std::ranges::find(names, name) - names.begin() + 1);
}

// `type` is such as "HOST_EVENT", "HOST_COMMAND_QUEUE" or "GPU_BARRIER_EXECUTION".
std::string_view xpu_wait_label_of(std::string_view type) {
  if (type == "HOST_EVENT" || type == "HOST_FENCE") return wait_label_of("Event Sync");
  if (type.starts_with("HOST_COMMAND")) return wait_label_of("Stream Sync");
  return wait_label_of(type.starts_with("GPU_BARRIER") ? "Stream Wait Event" : "");
}

// Returns the direction that a HIP call asks for if it is between the host and a device, or else 0.
uint32_t direction_of_hip_call(std::string_view function, int64_t kind) {
  if (kind == 1 || function.starts_with("hipMemcpyHtoD")) return direction_between('H', 'D');
  return kind == 2 || function.starts_with("hipMemcpyDtoH") ? direction_between('D', 'H') : 0;
}

// Cuspy names every copy "Memcpy", and has the route in its arguments.
Route route_of_copy(const json::Record& record, std::string_view name) {
  if (!record.has(arg::copy_kind)) return route_of(name);
  const int64_t number = record.number(arg::copy_kind);
  return route_with_memory(number == no_value ? direction_in_letters(record.text(arg::copy_kind))
                                              : copy_direction(number),
                           record.text(arg::source_kind), record.text(arg::target_kind));
}

std::array<int64_t, 3> triple(std::span<const json::Token> list) {
  std::array<int64_t, 3> numbers{no_value, no_value, no_value};
  for (size_t i = 0; i < std::min(list.size(), numbers.size()); ++i) {
    numbers[i] = unless_negative(parse_decimal(list[i].text));
  }
  return numbers;
}

// Kineto writes "none" as -1, signed or not.
int64_t stream_number(int64_t number) {
  return number == std::numeric_limits<uint32_t>::max() ? no_value : unless_negative(number);
}

void set_collective(const json::Record& record, Event& event) {
  const int64_t size = element_bytes(record.text(arg::element_type));
  event[Value::bytes] = bytes_of(record.number(arg::elements_in), size);
  event[Value::received_bytes] = bytes_of(record.number(arg::elements_out), size);
  event[Value::communicator] = communicator_number(
      record.text(record.has(arg::group_name) ? arg::group_name : arg::group_id));
  event[Value::group_size] = unless_negative(record.number(arg::group_size));
  event[Value::sequence] = unless_negative(record.number(arg::sequence));
  event[Value::peer] = unless_negative(
      record.number(record.has(arg::target_rank) ? arg::target_rank : arg::source_rank));
}

class KinetoDecoder : public Decoder {
 public:
  KinetoDecoder(VendorBuilder& builder, bool is_generic)
      : Decoder(builder, argument_paths(builder.needs)),
        is_generic_(is_generic),
        wants_shape_(wants_shape(builder.needs)) {
    wants_autograd_ ? leave_out(key::category, {"ac2g"}) : leave_out(key::phase, {"f", "s"});
    for (const size_t key : {arg::input_sizes, arg::input_sizes_of_2021, arg::input_strides})
      take_verbatim(key);
    ignore_arguments("python_function");
    if (!builder.wants(Kind::communication) && !wants_inputs_ && !wants_autograd_)
      ignore_arguments("cpu_op");
    if (!builder.wants(Kind::call) && !wants_shape_) ignore_arguments("cuda_runtime");
    if (!wants_routes_) return;
    for (const char* function :
         {"hipMemcpy", "hipMemcpyAsync", "hipMemcpyWithStream", "hipMemcpy2D", "hipMemcpy2DAsync",
          "hipMemcpyHtoD", "hipMemcpyHtoDAsync", "hipMemcpyDtoH", "hipMemcpyDtoHAsync"}) {
      keep_arguments(function);
    }
  }

 private:
  void add_span(Span& span) override {
    switch (category_of(span.category)) {
      case Category::kernel:
        return add_kernel(span);
      case Category::copy:
        return add_copy(span);
      case Category::fill:
        return add_fill(span);
      case Category::wait:
        return add_wait(span);
      case Category::xpu_wait:
        return add_xpu_wait(span);
      case Category::collective:
        add_exchange(span);
        return add_range(span, "PyTorch");
      case Category::call:
        return add_call(span);
      case Category::range:
        if (span.name.starts_with("gloo:") || span.record.has(arg::collective)) add_exchange(span);
        return add_range(span, "PyTorch");
      case Category::python:
        return add_frame(span);
      case Category::overhead:
        if (builder.admit(Kind::overhead, span.event)) builder.add_overhead(span.event, span.name);
        return;
      case Category::span:
        builder.observe(span.event);
        return;
      case Category::unknown:
        if (is_generic_ && !span.record.has(arg::stream)) return add_range(span, span.category);
        return builder.count_unknown(span.category, span.event);
      case Category::ignored:
        return;
    }
  }

  // A device's events have its number as their pid, and the stream as their tid.
  bool admit_work(Kind kind, Span& span) {
    if (!builder.admit(kind, span.event)) return false;
    const json::Record& record = span.record;
    Event& event = span.event;
    event[Ref::device] = builder.device(
        unless_negative(record.number(record.has(arg::device) ? arg::device : +key::pid)));
    event[Value::stream] =
        stream_number(record.number(record.has(arg::stream) ? arg::stream : +key::tid));
    event[Value::correlation] = record.number(arg::correlation);
    event[Value::context] = record.number(arg::context);
    event[Value::bytes] = unless_negative(record.number(arg::bytes));
    return true;
  }

  void add_kernel(Span& span) {
    if (!admit_work(Kind::kernel, span)) return;
    const json::Record& record = span.record;
    Event& event = span.event;
    event[Ref::name] = builder.kernel_name(span.name);
    event[Value::registers] = record.number(arg::registers);
    event[Value::static_shared_bytes] = record.number(arg::shared_bytes);
    if (wants_shape_) set_shape(record, event);
    if (record.has(arg::collective)) {
      set_collective(record, event);
      const std::string_view name = record.text(arg::collective);
      builder.set_collective(event, name,
                             std::max(event[Value::bytes], event[Value::received_bytes]));
      const bool is_pair = name.starts_with("send") || name.starts_with("recv");
      if (is_pair) event[Value::sequence] = no_value;
      event[Ref::exchange] =
          static_cast<uint32_t>(is_pair ? Exchange::point_to_point : Exchange::collective);
    }
    builder.add(Kind::kernel, event);
  }

  void set_shape(const json::Record& record, Event& event) {
    const auto grid = triple(record.list(arg::grid));
    const auto block = triple(record.list(arg::block));
    if (launches_in_items_.contains(event[Value::correlation])) {
      return set_shape_from_items(event, grid, block);
    }
    for (size_t axis = 0; axis < grid.size(); ++axis) {
      event[grid_values[axis]] = grid[axis];
      event[block_values[axis]] = block[axis];
    }
  }

  // ROCm reports many copies to and from the host as between devices, but their calls know better.
  void add_copy(Span& span) {
    if (!admit_work(Kind::copy, span)) return;
    const Route route = route_of_copy(span.record, span.name);
    const bool is_doubtful = wants_routes_ && route.direction == direction_between('D', 'D') &&
                             (span.record.has(arg::hip_kind) || !hip_directions_.empty());
    is_doubtful ? doubtful_copies_.push_back(span.event) : builder.add_copy(span.event, route);
  }

  void add_doubtful_copies() {
    for (Event& copy : doubtful_copies_) {
      const auto call = hip_directions_.find(copy[Value::correlation]);
      const uint32_t direction =
          call == hip_directions_.end() ? direction_between('D', 'D') : call->second;
      builder.add_copy(copy, route_with_memory(direction, {}, {}));
    }
  }

  void add_fill(Span& span) {
    if (!admit_work(Kind::fill, span)) return;
    const std::string_view memory = span.record.has(arg::fill_kind)
                                        ? span.record.text(arg::fill_kind)
                                        : in_parentheses(span.name);
    span.event[Ref::source_memory] = builder.name(memory_kind_of(memory));
    builder.add_fill(span.event);
  }

  void add_xpu_wait(Span& span) {
    if (!admit_work(Kind::synchronization, span)) return;
    span.event[Value::stream] = no_value;  // its tid is that of the waiting thread
    span.event[Ref::name] = builder.name(xpu_wait_label_of(span.record.text(arg::wait_type)));
    builder.add(Kind::synchronization, span.event);
  }

  // A wait for an event names the call that recorded it, or else has -1 there.
  void add_dependency(const Span& span) {
    const json::Record& record = span.record;
    if (record.number(arg::awaited_call) < 0) return;
    Event event = lasting(span.event[Value::start], 0);
    event[Value::correlation] = record.number(arg::correlation);
    event[Value::awaited] = record.number(arg::awaited_call);
    event[Value::awaited_stream] = stream_number(record.number(arg::awaited_stream));
    if (span.name != "Event Sync") event[Value::stream] = stream_number(record.number(arg::stream));
    if (builder.is_timed(Kind::synchronization, event[Value::start], 0))
      builder.add(Kind::dependency, event);
  }

  void add_wait(Span& span) {
    add_dependency(span);
    if (!admit_work(Kind::synchronization, span)) return;
    span.event[Ref::name] = builder.name(wait_label_of(span.name));
    builder.add(Kind::synchronization, span.event);
  }

  void add_call(Span& span) {
    const json::Record& record = span.record;
    // Device work does not name its process.
    const int64_t pid = id(record, key::pid);
    if (has_calls_ && pid != builder.pid) has_several_processes_ = true;
    if (!std::exchange(has_calls_, true)) builder.pid = pid;
    // Kineto copies a kernel's grid from its launch, and these count it in work-items.
    if (wants_shape_ &&
        (span.name == "hipExtModuleLaunchKernel" || span.name == "hipHccModuleLaunchKernel")) {
      launches_in_items_.insert(record.number(arg::correlation));
    }
    if (wants_routes_ && span.name.starts_with("hipMemcpy")) {
      const uint32_t direction = direction_of_hip_call(span.name, record.number(arg::hip_kind));
      if (direction != 0 && record.has(arg::correlation))
        hip_directions_[record.number(arg::correlation)] = direction;
    }
    if (!builder.admit(Kind::call, span.event)) return;
    if (wants_only_launches_ && span.name.find("Launch") == std::string_view::npos) return;
    if (builder.needs[Kind::call].has(Ref::name)) span.event[Ref::name] = builder.name(span.name);
    span.event[Ref::thread] = thread(record);
    span.event[Value::correlation] = record.number(arg::correlation);
    builder.add(Kind::call, span.event);
  }

  void add_range(Span& span, std::string_view domain) {
    if (builder.pid == no_value) builder.pid = id(span.record, key::pid);
    if (!builder.admit(Kind::range, span.event) || !builder.wants_range(span.name)) return;
    span.event[Ref::thread] = thread(span.record);
    const json::Record& record = span.record;
    if (wants_inputs_) {
      span.event[Ref::inputs] = input_names_(
          {record.text(record.has(arg::input_sizes) ? arg::input_sizes : arg::input_sizes_of_2021),
           record.text(arg::input_strides), record.list(arg::input_types),
           record.list(arg::input_values)});
    }
    if (record.has(arg::autograd_sequence)) {
      span.event[Value::autograd_id] = autograd_ids_.add(
          {span.event[Ref::thread], span.event[Value::start]},
          record.number(arg::autograd_sequence), record.number(arg::forward_thread));
    }
    builder.add_range(span.event, span.name, domain);
  }

  // Only modules are also ranges, since the other functions would bury the operators.
  void add_frame(Span& span) {
    if (span.name.starts_with(torch::module_prefix)) add_range(span, "PyTorch");
    if (!builder.wants_frames()) return;
    const auto [pid, tid] = lane(span.record);
    if (pid == 0 && tid == 0) return;  // PyTorch mixes here all threads that ran no operator.
    span.event[Ref::thread] = builder.thread(pid, tid);
    builder.add_frame(span.event, torch::without_address(span.name), torch::parse_frame);
  }

  void add_flow(const json::Record& record, char phase) {
    const std::string_view category = record.text(key::category);
    if (!wants_autograd_ || (category != "fwdbwd" && category != "forward_backward")) return;
    const int64_t flow = record.number(arg::flow);
    if (phase == 's') return autograd_ids_.add_flow_start(flow, thread(record));
    autograd_ids_.add_flow_end(flow, {thread(record), record.number(key::start, micro_to_nano)});
  }

  void add_exchange(const Span& span) {
    Event event = span.event;
    if (!builder.wants(Kind::communication) ||
        !builder.is_timed(Kind::range, event[Value::start], event[Value::duration]))
      return;
    event[Ref::thread] = thread(span.record);
    if (!span.record.has(arg::collective)) return builder.add_communication(event, span.name);
    set_collective(span.record, event);
    builder.add_communication(event, fmt::format("nccl:{}", span.record.text(arg::collective)));
  }

  void add_other(const json::Record& record, char phase) override {
    if (phase == 's' || phase == 'f') return add_flow(record, phase);
    constexpr int64_t cpu = 0;
    const int64_t change = record.number(arg::memory_change);
    if (change == no_value || record.text(key::name) != "[memory]") return;
    if (record.number(arg::memory_place) == cpu) return;
    builder.admit_change({.time = record.number(key::start, micro_to_nano),
                          .allocates = change > 0,
                          .device = unless_negative(record.number(arg::memory_device)),
                          .address = record.number(arg::memory_address),
                          .bytes = std::abs(change),
                          .total = record.number(arg::memory_total)});
  }

  void name_process(int64_t pid, std::string_view name) override { process_names_[pid] = name; }

  void complete() override {
    add_doubtful_copies();
    autograd_ids_.settle(builder.trace[Kind::range]);
    builder.trace.program = process_names_[builder.pid];
    builder.trace.is_excerpt = true;
    if (has_several_processes_) {
      builder.warn(
          "The file holds several processes, and is read as one rank: only the first one's "
          "launches are tied to device work. Name each process's own file instead.");
    }
  }

  bool is_generic_;
  bool wants_shape_;
  bool wants_only_launches_ = builder.needs.wants_only_collective_operators;
  bool wants_routes_ = wants_routes(builder.needs);
  bool wants_inputs_ = builder.needs[Kind::range].has(Ref::inputs);
  bool wants_autograd_ = builder.needs[Kind::range].has(Value::autograd_id);
  bool has_calls_ = false;
  bool has_several_processes_ = false;
  std::unordered_set<int64_t> launches_in_items_;
  std::unordered_map<int64_t, uint32_t> hip_directions_;  // by correlation
  std::vector<Event> doubtful_copies_;
  std::map<int64_t, std::string> process_names_;
  torch::InputNames input_names_{builder.trace.names};
  torch::AutogradIds autograd_ids_;
};

}  // namespace

std::unique_ptr<Decoder> make_kineto_decoder(VendorBuilder& builder) {
  return std::make_unique<KinetoDecoder>(builder, false);
}

std::unique_ptr<Decoder> make_generic_decoder(VendorBuilder& builder) {
  return std::make_unique<KinetoDecoder>(builder, true);
}

bool is_kineto_category(std::string_view category) {
  return category_of(category) != Category::unknown;
}

}  // namespace accelkit::chrome
