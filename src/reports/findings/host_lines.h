// Finds where in the source code the host's threads were at given times. `threads` always has a
// flag for each of the trace's.
#pragma once

#include "model/stored_trace.h"
#include "reports/findings/occasions.h"
#include "reports/findings/source_places.h"

namespace accelkit {

void add_host_line_needs(Needs& needs);

// Divides the occasions' cost among stacks. The stacks of calls and operators are exact, so samples
// get only the cost that lies outside those.
StackCosts lines_during(const StoredTrace& trace, const std::vector<bool>& threads,
                        std::span<const Occasion> occasions);

// Divides `cost` among the stacks that made a DataLoader's batches during the occasions, in any
// process. It is empty if none was sampled.
StackCosts loader_lines(const StoredTrace& trace, std::span<const Occasion> occasions,
                        int64_t cost);

// Whether a stack makes a DataLoader's batch, waits for one, or is that of a worker.
bool is_in_loader(const Stacks& stacks, StackId stack);

// These tell whether a stack is in that part of PyTorch, and not in code that it calls back, such
// as a hook or a closure.
bool is_in_autograd(const Stacks& stacks, StackId stack);
bool is_in_optimizer(const Stacks& stacks, StackId stack);
bool is_in_unfused_update(const Stacks& stacks, StackId stack);

enum class Sampled : uint8_t {
  everywhere,
  outside_operators,  // and outside calls and communication
  outside_loaders     // and outside all of those
};

struct SampledTime {
  StackCosts all;
  StackCosts waiting;  // of that, the time in which the thread slept or was blocked
};

// Returns the time that the threads spent in each stack, within the windows. An instant counts
// once.
SampledTime sampled_time(const StoredTrace& trace, const std::vector<bool>& threads,
                         std::span<const Interval> windows, Sampled where);

// The same for threads that work side by side, whose times add up.
SampledTime summed_sampled_time(const StoredTrace& trace, const std::vector<bool>& threads,
                                Interval window);

}  // namespace accelkit
