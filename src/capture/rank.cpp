#include "capture/rank.h"

#include <climits>
#include <cstdlib>

namespace accelkit::capture {
namespace {

struct Convention {
  Launcher launcher;
  const char* witness;  // set only by this launcher, and only in a rank
  const char* number;
  const char* count;
};

// Slurm sets SLURM_PROCID in a batch script too, and its PMI plugins set PMI_RANK.
constexpr Convention conventions[]{
    {Launcher::torchrun, "LOCAL_RANK", "RANK", "WORLD_SIZE"},
    {Launcher::open_mpi, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {Launcher::hydra, "MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE"},
    {Launcher::mvapich, "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {Launcher::pals, "PALS_RANKID", "PALS_RANKID", "PMI_SIZE"},
    {Launcher::flux, "FLUX_TASK_RANK", "FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {Launcher::slurm, "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

int32_t number_in(const char* variable) {
  const char* text = getenv(variable);
  if (text == nullptr) return -1;
  char* end = nullptr;
  const long number = strtol(text, &end, 10);
  return end == text || *end != '\0' || number < 0 || number > INT_MAX
             ? -1
             : static_cast<int32_t>(number);
}

}  // namespace

Rank own_rank() {
  for (const Convention& convention : conventions) {
    const int32_t number = number_in(convention.number);
    if (getenv(convention.witness) == nullptr || number < 0) continue;
    const int32_t count = number_in(convention.count);
    return {convention.launcher, number, count > number ? count : 0};
  }
  return {};
}

bool is_listed(int32_t rank, const char* list) {
  if (list == nullptr) return true;
  for (char* end = nullptr;; list = end + 1) {
    const long first = strtol(list, &end, 10);
    const long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
    if (rank >= first && rank <= last) return true;
    if (*end != ',') return false;
  }
}

}  // namespace accelkit::capture
