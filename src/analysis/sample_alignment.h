#pragma once

#include "model/stored_trace.h"

namespace accelkit {

// Fits the rows of samples to the gaps between their threads' calls and operators.
//
// A row reaches halfway to the neighbouring samples, which may be tens of milliseconds away. A
// sleep of 10 ms then seems to overlap the operators around it, and their lines seem to overlap the
// sleep. Calls and operators have exact times, so a gap between them goes wholly to the samples
// that were taken in it. A gap that has none goes to the stack of the last gap that lay between the
// same two lines.
//
// The time that such a row gives up goes to the nearest row that was taken outside the gaps, so a
// thread's total stays as it was.
StoredTrace with_aligned_samples(StoredTrace trace);

void add_sample_alignment_needs(Needs& needs);

// Whether the samples are those of our own sampler, which alone records CPU time. PyTorch's rows
// are exact, and Nsight samples every millisecond, so aligning would only blur theirs.
bool has_coarse_samples(const StoredTrace& trace);

}  // namespace accelkit
