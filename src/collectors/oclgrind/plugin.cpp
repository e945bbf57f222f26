// A plugin for Oclgrind, the OpenCL simulator, which tells it of every access that a kernel makes.
#include <oclgrind/Context.h>
#include <oclgrind/Kernel.h>
#include <oclgrind/Plugin.h>

#include <optional>

#include "capture/writer.h"
#include "collectors/oclgrind/commands.h"
#include "collectors/oclgrind/launch.h"
#include "collectors/oclgrind/transfers.h"
#include "collectors/window/window.h"

namespace accelkit::simulator {
namespace {

using capture::AccessKind;
using capture::Coverage;
using oclgrind::Memory;
using oclgrind::WorkGroup;
using oclgrind::WorkItem;

class Plugin;

// Never destroyed, since a program may release its contexts while it exits.
struct Process {
  std::mutex mutex;
  capture::AccessSettings settings;
  std::map<std::string, uint64_t> launches_by_kernel;
  std::map<const oclgrind::Context*, std::unique_ptr<Plugin>> plugins;
};
constinit Process* process = nullptr;

Coverage choose(const std::string& kernel) {
  if (!window::is_open()) return Coverage::outside_window;
  const std::lock_guard lock(process->mutex);
  return process->settings.choose(kernel, process->launches_by_kernel[kernel]++);
}

// One for each context. Oclgrind reports local and private memory too, which it ignores.
class Plugin final : public oclgrind::Plugin {
 public:
  explicit Plugin(const oclgrind::Context* context)
      : oclgrind::Plugin(context), buffers_(context->getGlobalMemory()) {}

  [[nodiscard]] bool isThreadSafe() const override { return true; }

  void memoryAllocated(const Memory* memory, size_t address, size_t bytes, cl_mem_flags flags,
                       const uint8_t* /*data*/) override {
    if (!buffers_.are_in(memory)) return;
    auto kind = capture::Memory::module;
    if (flags != 0 || is_creating_buffer()) kind = capture::Memory::device;
    if ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) != 0)
      kind = capture::Memory::shared;
    buffers_.add(address, bytes, kind);
  }

  void memoryDeallocated(const Memory* memory, size_t address) override {
    if (!buffers_.are_in(memory)) return;
    end_transfer();
    buffers_.remove(address);
  }

  void hostMemoryLoad(const Memory* memory, size_t address, size_t bytes) override {
    const Buffers::Place place = buffers_.place_of(address);
    if (buffers_.are_in(memory) && place.has_room_for(bytes))
      add_host_load(place, bytes, memory->getPointer(address));
  }

  void hostMemoryStore(const Memory* memory, size_t address, size_t bytes,
                       const uint8_t* data) override {
    if (fill_short_cut.takes(address, bytes, data)) return;
    const Buffers::Place place = buffers_.place_of(address);
    if (buffers_.are_in(memory) && place.has_room_for(bytes))
      add_host_store(place, address, bytes, data);
  }

  // A map for writing shows the host the old bytes, unless it invalidates them.
  void memoryMap(const Memory* /*memory*/, size_t address, size_t offset, size_t bytes,
                 cl_map_flags flags) override {
    add_map(buffers_.place_of(address + offset), bytes,
            (flags & CL_MAP_WRITE_INVALIDATE_REGION) == 0, flags != CL_MAP_READ);
  }

  void kernelBegin(const oclgrind::KernelInvocation* invocation) override {
    end_transfer();
    const std::string& kernel = invocation->getKernel()->getName();
    if (const Coverage coverage = choose(kernel); coverage == Coverage::whole) {
      launch_.emplace(*invocation, buffers_, process->settings.trace_limit);
    } else {
      capture::write(new_launch(kernel, coverage));
    }
  }

  void kernelEnd(const oclgrind::KernelInvocation* /*invocation*/) override {
    if (launch_) launch_->finish();
    launch_.reset();
  }

  void workGroupBegin(const WorkGroup* group) override {
    if (launch_) launch_->begin_group(*group);
  }
  void workGroupBarrier(const WorkGroup* /*group*/, uint32_t /*flags*/) override {
    if (launch_) launch_->reach_barrier();
  }
  void workGroupComplete(const WorkGroup* /*group*/) override {
    if (launch_) launch_->end_group();
  }

  void instructionExecuted(const WorkItem* item, const llvm::Instruction* instruction,
                           const oclgrind::TypedValue& /*result*/) override {
    if (launch_ && Iterations::is_step(*instruction)) launch_->follow(*item, *instruction);
  }

  void memoryLoad(const Memory* memory, const WorkItem* item, size_t address,
                  size_t bytes) override {
    add(memory, *item, address, bytes, AccessKind::load);
  }
  void memoryLoad(const Memory* memory, const WorkGroup* group, size_t address,
                  size_t bytes) override {
    add(memory, *group, address, bytes, AccessKind::load);
  }
  void memoryStore(const Memory* memory, const WorkItem* item, size_t address, size_t bytes,
                   const uint8_t* /*data*/) override {
    add(memory, *item, address, bytes, AccessKind::store);
  }
  void memoryStore(const Memory* memory, const WorkGroup* group, size_t address, size_t bytes,
                   const uint8_t* /*data*/) override {
    add(memory, *group, address, bytes, AccessKind::store);
  }
  // Every atomic has one load, whether or not it goes on to store.
  void memoryAtomicLoad(const Memory* memory, const WorkItem* item, oclgrind::AtomicOp /*op*/,
                        size_t address, size_t bytes) override {
    add(memory, *item, address, bytes, AccessKind::atomic);
  }

 private:
  template <class Maker>
  void add(const Memory* memory, const Maker& maker, size_t address, size_t bytes,
           AccessKind kind) {
    if (buffers_.are_in(memory) && launch_) launch_->add(maker, address, bytes, kind);
  }

  Buffers buffers_;
  std::optional<Launch> launch_;
};

void start() {
  if (!capture::start_from_environment("oclgrind")) return;
  const auto settings = capture::AccessSettings::from_environment();
  settings.record("oclgrind", /*sees_transfers=*/true);
  // By the names that Oclgrind gives the OpenCL collector, so that the two are one device.
  capture::write(capture::DeviceRecord{device_id, 0, capture::name_id("Oclgrind Simulator"),
                                       capture::name_id("Oclgrind")});
  if (settings.counts) process = new Process{.settings = settings};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): Oclgrind looks for these names
extern "C" [[gnu::visibility("default")]] void initializePlugins(oclgrind::Context* context) {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  if (process == nullptr) return;
  const std::lock_guard lock(process->mutex);
  auto& plugin = process->plugins[context];
  if (plugin) return;  // it is listed twice
  plugin = std::make_unique<Plugin>(context);
  context->registerPlugin(plugin.get());
}

extern "C" [[gnu::visibility("default")]] void releasePlugins(oclgrind::Context* context) {
  if (process == nullptr) return;
  const std::lock_guard lock(process->mutex);
  if (const auto entry = process->plugins.extract(context))
    context->unregisterPlugin(entry.mapped().get());
}
// NOLINTEND(readability-identifier-naming)

}  // namespace accelkit::simulator
