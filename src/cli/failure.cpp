#include "cli/failure.h"

#include <filesystem>

#include "base/error.h"
#include "base/message.h"
#include "base/supervise.h"
#include "render/output.h"

namespace accelkit {

int status_of(const std::function<int()>& work) {
  try {
    return work();
  } catch (const ClosedPipe&) {
    return 1;
  } catch (const UsageError& error) {
    tell(error.what());
    return 2;
  } catch (const std::filesystem::filesystem_error& error) {
    tell(error.path1().string() + ": " + error.code().message());
  } catch (const std::bad_alloc&) {
    tell("out of memory");
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return 1;
}

void exit_after(const std::function<int()>& work) {
  exit_like(supervise([&] {
    const int status = status_of(work);
    exit_like(status < 0 ? ExitStatus{.signal = -status} : ExitStatus{.code = status});
  }));
}

}  // namespace accelkit
