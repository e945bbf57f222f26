// Records the all-reduces that stdin lists, as a rank on the host that is named would.
// usage: listed_collectives HOST <LINES, each with a start, an end and a sequence number
#include <unistd.h>

#include <cinttypes>
#include <cstdio>

#include "capture/writer.h"

namespace {
const char* host = "";
}

// This takes the place of the C library's, for the writer.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int gethostname(char* name, size_t size) noexcept {
  snprintf(name, size, "%s", host);
  return 0;
}

int main(int argc, char** argv) {
  using namespace accelkit::capture;
  if (argc != 2) return 2;
  host = argv[1];
  if (!start_from_environment("mpi")) return 1;
  CommunicationRecord call{.communicator = 1,
                           .name = name_id("MPI_Allreduce"),
                           .exchange = Exchange::collective,
                           .peer = -1,
                           .tag = -1};
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  while (scanf("%" SCNd64 "%" SCNd64 "%" SCNu64, &call.start, &call.end, &call.sequence) == 3)
    write(call);
  finish();
}
