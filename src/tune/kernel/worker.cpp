#include "tune/kernel/worker.h"

#include <algorithm>
#include <utility>

#include "include/accelkit/trials.h"
#include "tune/journal/files.h"
#include "tune/kernel/buffers.h"
#include "tune/kernel/builds.h"
#include "tune/kernel/set_up.h"

namespace accelkit::tune::kernel {
namespace {

using Role = Argument::Role;

Spec unchanged_spec(const std::string& path, const std::string& checksum) {
  Spec spec = read_spec(path);
  if (!spec.kernel || worker_checksum(spec) != checksum)
    throw Error("{}: its [kernel], or the kernel's source, was edited during the tuning", path);
  return spec;
}

std::unique_ptr<Device> open_device(const Kernel& kernel) {
  return kernel.language == Kernel::Language::cuda ? open_cuda_device(kernel)
                                                   : open_opencl_device(kernel);
}

class Worker {
 public:
  Worker(Spec spec, const std::string& build_folder)
      : spec_(std::move(spec)),
        kernel_(spec_.kernel.value()),
        device_(open_device(kernel_)),
        build_folder_(build_folder),
        sources_(spec_),
        builds_(*device_, build_folder),
        buffers_(kernel_, *device_) {}

  // Serves one request for a build or for a trial. Throws Error.
  void serve(accelkit_trial& trial) {
    const Configuration configuration(
        spec_, [&](const std::string& name) { return accelkit_text(&trial, name.c_str()); });
    if (trial.is_build == 0) return measure(trial, configuration);
    // The builder that gets the lock keeps it, and builds the reference for all.
    if (kernel_.reference && !has_asked_for_reference_) {
      has_asked_for_reference_ = true;
      reference_lock_ = lock_file(build_folder_ + "/reference.lock", false);
      if (reference_lock_) build(*kernel_.reference, configuration.standard(spec_), configuration);
    }
    build(kernel_.tuned, configuration, configuration);
  }

 private:
  Function& bound(const KernelFunction& function, const Configuration& configuration) {
    const Geometry geometry = configuration.geometry(function);
    Function& loaded = builds_.load(sources_.source_of(function, configuration));
    loaded.bind(buffers_.operands(function, configuration), geometry);
    return loaded;
  }

  // The buffers are always those of the trial's configuration, even for the reference.
  void build(const KernelFunction& function, const Configuration& own,
             const Configuration& of_trial) {
    static_cast<void>(own.geometry(function));  // Sizes that cannot be launched need no build.
    if (!builds_.build(sources_.source_of(function, own)) || !device_->compiles_at_launch()) return;
    buffers_.update(of_trial);
    bound(function, own).finish_build();
  }

  // Runs the reference kernel, unless it has run with the same arguments.
  void compute_expected(const KernelFunction& reference, const Configuration& configuration) {
    std::string identity;
    for (const auto& [name, word] : configuration.words) identity += word + '\n';
    for (const size_t index : reference.arguments)
      identity += buffers_.all()[index].identity + '\n';
    const auto is_lacking = [](const Buffer& buffer) {
      return buffer.argument->is_verified() && buffer.expected.empty();
    };
    if (identity == reference_identity_ && std::ranges::none_of(buffers_.all(), is_lacking)) return;
    reference_identity_.clear();
    Function& function = bound(reference, configuration);
    buffers_.reset_all();
    function.launch();
    for (Buffer& buffer : buffers_.all()) {
      if (!buffer.argument->is_verified()) continue;
      buffer.expected.resize(buffer.bytes);
      device_->read(buffer.memory.get(), buffer.expected);
    }
    reference_identity_ = identity;
  }

  void declare_buffers(accelkit_trial& trial) {
    // The trial keeps pointers to the types' names.
    type_names_.resize(kernel_.arguments.size());
    for (size_t index = 0; index < kernel_.arguments.size(); ++index) {
      const Buffer& buffer = buffers_.all()[index];
      const Argument& argument = *buffer.argument;
      const char* name = argument.name.c_str();
      if (argument.role == Role::input)
        accelkit_input(&trial, name, buffer.memory.get(), buffer.bytes);
      if (!argument.is_verified()) continue;
      type_names_[index] = argument.type.name();
      (argument.role == Role::output ? accelkit_output : accelkit_updated)(
          &trial, name, type_names_[index].c_str(), buffer.memory.get(), buffer.bytes,
          buffer.expected.empty() ? nullptr : buffer.expected.data());
    }
  }

  void measure(accelkit_trial& trial, const Configuration& configuration) {
    if (!std::exchange(has_measured_, true)) device_->prepare_for_timing();
    buffers_.update(configuration);
    try {
      if (kernel_.reference) compute_expected(*kernel_.reference, configuration.standard(spec_));
    } catch (const Error& error) {
      throw FatalError("the reference kernel failed: {}", error.what());
    }
    Function& function = bound(kernel_.tuned, configuration);
    // A trial that failed, or a build, may have left anything in the buffers.
    for (const Role role : {Role::input, Role::updated, Role::scratch}) buffers_.reset(role);
    callbacks_.clear_cache = device_->is_host() ? nullptr : clear_cache;
    trial.device = &callbacks_;
    declare_buffers(trial);
    while (accelkit_next_call(&trial) != 0) {
      accelkit_device_time(&trial, function.launch());
      // This follows the call, so that it does not come after the clearing of the cache.
      buffers_.reset(Role::scratch);
    }
  }

  static Device& device_of(void* worker) { return *static_cast<Worker*>(worker)->device_; }

  static void clear_cache(void* worker) {
    Device& device = device_of(worker);
    Memory& filler = static_cast<Worker*>(worker)->cache_filler_;
    const size_t bytes = device.bytes_that_clear_the_cache();
    if (!filler) filler = device.allocate(bytes);
    device.fill(filler.get(), 1, bytes);
  }

  const Spec spec_;
  const Kernel& kernel_;
  std::unique_ptr<Device> device_;
  std::string build_folder_;
  Sources sources_;
  Builds builds_;
  Buffers buffers_;
  Memory cache_filler_;
  std::vector<std::string> type_names_;
  std::string reference_identity_;
  bool has_measured_ = false;
  bool has_asked_for_reference_ = false;
  Descriptor reference_lock_;
  accelkit_device callbacks_{
      .context = this,
      .read =
          [](void* worker, void* buffer, void* host, size_t bytes) {
            device_of(worker).read(buffer, {static_cast<char*>(host), bytes});
          },
      .write =
          [](void* worker, void* buffer, const void* host, size_t bytes) {
            device_of(worker).write(buffer, {static_cast<const char*>(host), bytes});
          },
      .fill = [](void* worker, void* buffer, unsigned char byte,
                 size_t bytes) { device_of(worker).fill(buffer, byte, bytes); }};
};

}  // namespace

void serve_trials(const std::string& spec_path, const std::string& checksum) {
  accelkit_trial trial{};
  std::optional<Worker> worker;
  while (accelkit_next_trial(&trial) != 0) {
    try {
      if (!worker)
        worker.emplace(unchanged_spec(spec_path, checksum), accelkit_text(&trial, "build_dir"));
      worker->serve(trial);
    } catch (const FatalError& error) {
      accelkit_stop(&trial, error.what());
    } catch (const Error& error) {
      (worker ? accelkit_fail : accelkit_stop)(&trial, error.what());
    } catch (const std::bad_alloc&) {
      accelkit_fail(&trial, "the host has too little memory for its arguments");
    }
  }
}

}  // namespace accelkit::tune::kernel
