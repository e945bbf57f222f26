#include "collectors/sanitizer/launches.h"

#include <atomic>
#include <utility>

#include "capture/thread.h"
#include "capture/writer.h"
#include "collectors/cuda/devices.h"
#include "collectors/sanitizer/batches.h"
#include "collectors/sanitizer/problems.h"
#include "collectors/sanitizer/queues.h"
#include "collectors/sanitizer/settings.h"
#include "collectors/window/window.h"

namespace accelkit::sanitizer {
namespace {

using capture::Coverage;

struct Submission {
  bool has_begun;
  Batch* batch;
  const Tally* tally;  // on the device; null if nothing can be counted
  bool has_observed_kernel;
  bool allocates;
};

constinit thread_local Submission submission{};
constinit std::atomic<uint64_t> last_launch_id = 0;

uint64_t count_launch(capture::NameId kernel) {
  static constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static constinit AddressMap<uint64_t> counts;
  const Lock lock(mutex);
  uint64_t* count = counts.find_or_add(key_of(kernel));
  return count != nullptr ? (*count)++ : 0;
}

const char* name_of(const Sanitizer_LaunchData& kernel) {
  return kernel.functionName != nullptr ? kernel.functionName : "[unnamed]";
}

Coverage choose(const char* name, capture::NameId name_id, const PatchedModule* module) {
  if (!window::is_open()) return Coverage::outside_window;
  const Coverage chosen = settings.choose(name, count_launch(name_id));
  return chosen == Coverage::whole && module == nullptr ? Coverage::not_instrumented : chosen;
}

Launch describe(const Sanitizer_LaunchData& kernel, bool is_in_graph) {
  const char* name = name_of(kernel);
  const capture::NameId name_id = capture::name_id(name);
  const PatchedModule* module = find_module(kernel.module);
  Launch launch{.record = {.id = ++last_launch_id,
                           .time = capture::now(),
                           .kernel = name_id,
                           .device = cuda::use_device(kernel.device),
                           .tid = capture::own_thread_id(),
                           .coverage = choose(name, name_id, module)},
                .origin = {.grid = is_in_graph ? static_cast<uint32_t>(kernel.gridId) : 0},
                .is_in_graph = is_in_graph};
  if (module == nullptr) return launch;
  launch.cubin = &module->cubin;
  launch.kernel = module->cubin.find(name);
  if (launch.is_observed() &&
      (launch.kernel == nullptr || (launch.kernel->routes & module->unpatched_routes) != 0)) {
    launch.mark_partial();
    report(launch.kernel == nullptr ? Problem::unknown_code : Problem::hidden_routes);
  }
  if ((is_in_graph || module->cubin.has_lines()) &&
      api.locate_function(kernel.module, name, &launch.code_begin, &launch.code_bytes) !=
          SANITIZER_SUCCESS) {
    launch.code_bytes = 0;
  }
  return launch;
}

void begin_submission() {
  end_submission();  // in case the last one failed before its end
  submission.has_begun = true;
}

void prepare(const Stream& stream, bool is_graph, bool keeps_instructions_apart) {
  submission.batch = borrow_batch(stream, is_graph);
  if (submission.batch == nullptr) return;
  submission.tally = submission.batch->prepare(stream, keeps_instructions_apart);
}

// The kernels of a graph may all get the tally that was set last, so once one is observed it is set
// for the rest. A null one is set too, since a graph remembers that of its last launch.
void submit(Launch launch, const Sanitizer_LaunchData& kernel, Sanitizer_StreamHandle stream) {
  submission.has_observed_kernel |= launch.is_observed();
  if (submission.allocates) launch.mark_partial();
  const Tally* tally = submission.has_observed_kernel ? submission.tally : nullptr;
  const bool is_set = launch.cubin != nullptr &&
                      succeeds(api.set_launch_data(kernel.hLaunch, kernel.function, stream, tally),
                               Problem::preparing);
  if (launch.is_observed() && (tally == nullptr || !is_set))
    launch.record.coverage = Coverage::not_instrumented;

  if (submission.tally != nullptr) launch.record.time = submission.batch->time();
  if (launch.record.coverage != Coverage::outside_window) {
    const capture::AccessLaunchRecord& record = launch.record;
    capture::write(capture::KernelRecord{
        .work = {record.time, record.time, 0, record.device, queue_of(stream)},
        .grid = {kernel.gridDim_x, kernel.gridDim_y, kernel.gridDim_z},
        .block = {kernel.blockDim_x, kernel.blockDim_y, kernel.blockDim_z},
        .name = record.kernel});
  }
  if (submission.tally != nullptr && submission.batch->add(launch)) return;
  if (launch.is_observed()) launch.record.coverage = Coverage::not_instrumented;
  capture::write(launch.record);
}

}  // namespace

void begin_launch(const Sanitizer_LaunchData& kernel) {
  begin_submission();
  const Launch launch = describe(kernel, false);
  if (launch.is_observed())
    prepare({kernel.context, kernel.hStream}, false, launch.cubin->has_lines());
  submit(launch, kernel, kernel.hStream);
}

void begin_graph(const Sanitizer_GraphLaunchData& graph) {
  begin_submission();
  if (settings.counts && window::is_open())
    prepare({graph.context, graph.hStream}, true, any_module_has_lines());
}

void add_graph_kernel(const Sanitizer_LaunchData& kernel) {
  // The tally is out of such a kernel's reach, and any that was set before may get this one's null.
  if (submission.tally != nullptr && kernel.context != submission.batch->stream().context) {
    report(Problem::graph_contexts);
    submission.batch->mark_submission_partial();
    submission.tally = nullptr;
  }
  submit(describe(kernel, true), kernel, kernel.hApiStream);
}

void note_graph_allocation() {
  submission.allocates = true;
  if (submission.tally == nullptr) return;
  report(Problem::graph_memory);
  submission.batch->mark_submission_partial();
}

// The API does not promise a null pointer to patches that were given none.
void upload_graph_kernel(const Sanitizer_LaunchData& kernel) {
  if (kernel.hLaunch != nullptr && find_module(kernel.module) != nullptr)
    api.set_launch_data(kernel.hLaunch, kernel.function, kernel.hApiStream, nullptr);
}

bool is_submitting() {
  return submission.has_begun;
}

void end_submission() {
  if (Batch* batch = std::exchange(submission, {}).batch) return_batch(batch);
}

}  // namespace accelkit::sanitizer
