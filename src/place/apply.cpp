#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "base/error.h"
#include "place/placement.h"

namespace accelkit::place {
namespace {

constexpr int word_bits = sizeof(unsigned long) * CHAR_BIT;

std::vector<unsigned long> mask_of(const Numbers& numbers) {
  std::vector<unsigned long> mask(numbers.back() / word_bits + 1);
  for (const int number : numbers) mask[number / word_bits] |= 1UL << number % word_bits;
  return mask;
}

bool set_memory_policy(int mode, const Numbers& nodes) {
  const std::vector<unsigned long> mask = mask_of(nodes);
  return syscall(SYS_set_mempolicy, mode, mask.data(), mask.size() * word_bits + 1) == 0;
}

// A rank on several nodes is best served by the kernel's default, which takes a page where it is
// first touched. A container may forbid these calls, and the job runs well without them.
void prefer(const Numbers& nodes) {
  int mode = MPOL_DEFAULT;
  syscall(SYS_get_mempolicy, &mode, nullptr, 0, nullptr, 0);
  if (mode == MPOL_DEFAULT && nodes.size() == 1) set_memory_policy(MPOL_PREFERRED, nodes);
}

}  // namespace

bool bind_thread(int thread, const Numbers& cpus) {
  const std::vector<unsigned long> mask = mask_of(cpus);
  return syscall(SYS_sched_setaffinity, thread, mask.size() * sizeof mask[0], mask.data()) == 0;
}

void apply(const Placement& placement, MemoryPolicy policy) {
  if (!placement.cpus.empty() && !bind_thread(0, placement.cpus)) {
    throw Error("cannot bind to CPUs {}: {}; to run unbound, give --cpu-bind off",
                format_numbers(placement.cpus), errno_text());
  }
  if (policy == MemoryPolicy::preferred) {
    prefer(placement.memory);
  } else if (policy != MemoryPolicy::off && !placement.memory.empty() &&
             !set_memory_policy(policy == MemoryPolicy::bind ? MPOL_BIND : MPOL_INTERLEAVE,
                                placement.memory)) {
    throw Error("cannot keep memory on NUMA nodes {}: {}; leave --memory out",
                format_numbers(placement.memory), errno_text());
  }
  set_variables(placement.variables);
}

}  // namespace accelkit::place
