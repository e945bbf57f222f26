#include "tune/kernel/buffers.h"

#include <utility>

#include "tune/kernel/contents.h"

namespace accelkit::tune::kernel {
namespace {

using Role = Argument::Role;

// Every configuration would fail for a file that cannot be used, so the tuning stops.
std::string contents_of(const Argument& argument, const Contents& contents,
                        std::optional<size_t> count, const Configuration& configuration) {
  try {
    return make_contents(argument, contents, count, configuration);
  } catch (const Error& error) {
    throw FatalError("the contents of {}: {}", argument.name, error.what());
  }
}

}  // namespace

Buffers::Buffers(const Kernel& kernel, Device& device) : device_(device) {
  for (const Argument& argument : kernel.arguments) buffers_.push_back({&argument});
}

void Buffers::update(Buffer& buffer, const Configuration& configuration) {
  const Argument& argument = *buffer.argument;
  std::optional<size_t> count;
  if (!argument.size.empty())
    count = configuration.count(argument.size, "the size of " + argument.name, 1);
  const bool has_formula = argument.expected && argument.expected->kind == Contents::Kind::formula;
  Buffer next{
      &argument,
      fmt::format("{} {} {}", count.value_or(0), identity_of(argument.contents, configuration),
                  has_formula ? identity_of(*argument.expected, configuration) : "")};
  if (next.identity == buffer.identity) return;
  buffer = {&argument};
  const bool is_on_device = argument.role != Role::local && argument.role != Role::symbol;
  // The device is asked first, since it refuses a size that would exhaust the host.
  if (is_on_device && count) next.memory = device_.allocate(*count * argument.type.bytes);
  if (argument.role != Role::output && argument.role != Role::local)
    next.contents = contents_of(argument, argument.contents, count, configuration);
  next.bytes = count ? *count * argument.type.bytes : next.contents.size();
  if (is_on_device && !count) next.memory = device_.allocate(next.bytes);
  if (has_formula)
    next.expected =
        contents_of(argument, *argument.expected, next.bytes / argument.type.bytes, configuration);
  buffer = std::move(next);
  reset(buffer);
}

void Buffers::update(const Configuration& configuration) {
  for (Buffer& buffer : buffers_) {
    if (buffer.argument->role != Role::scalar) update(buffer, configuration);
  }
}

void Buffers::reset(const Buffer& buffer) {
  if (!buffer.memory) return;
  if (buffer.argument->role != Role::output)
    return device_.write(buffer.memory.get(), buffer.contents);
  // These are the bytes that trials.h writes, so that a reference leaves the same gaps as a trial.
  device_.fill(buffer.memory.get(), buffer.argument->type.is_integer() ? 0xA5 : 0xFF, buffer.bytes);
}

void Buffers::reset(Role role) {
  for (const Buffer& buffer : buffers_) {
    if (buffer.argument->role == role) reset(buffer);
  }
}

void Buffers::reset_all() {
  for (const Buffer& buffer : buffers_) reset(buffer);
}

std::vector<Operand> Buffers::operands(const KernelFunction& function,
                                       const Configuration& configuration) const {
  std::vector<Operand> all;
  for (const size_t index : function.arguments) {
    const Buffer& buffer = buffers_[index];
    const Argument& argument = *buffer.argument;
    Operand& operand =
        all.emplace_back(Operand{.argument = &argument, .buffer = buffer.memory.get()});
    if (argument.role == Role::local) operand.local_bytes = buffer.bytes;
    if (argument.role == Role::symbol) operand.bytes = buffer.contents;
    if (argument.role != Role::scalar) continue;
    try {
      operand.bytes = encode(argument.type, evaluate(argument.value, configuration.values));
    } catch (const Error& error) {
      throw Error("the value of {}: {}", argument.name, error.what());
    }
  }
  return all;
}

}  // namespace accelkit::tune::kernel
