#include "readers/jobs/vendor_file.h"

#include "readers/ascend/csv.h"
#include "readers/ascend/database.h"
#include "readers/chrome/reader.h"
#include "readers/rocm/csv.h"
#include "readers/rocm/json.h"
#include "readers/rocm/rocpd.h"
#include "readers/xla/xspace.h"

namespace accelkit {

std::optional<VendorFile> recognize_vendor_file(const Source& source) {
  static constexpr std::array<Recognizer*, 7> recognizers{
      recognize_xspace,      recognize_rocprof_json,    recognize_chrome_trace, recognize_rocpd,
      recognize_rocprof_csv, recognize_ascend_database, recognize_ascend_csv,
  };
  for (Recognizer* recognize : recognizers) {
    if (std::optional<VendorFile> file = recognize(source)) return file;
  }
  return std::nullopt;
}

}  // namespace accelkit
