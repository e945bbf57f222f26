#include "base/decimal_point.h"

#include <cstdlib>

#include "base/environment.h"

namespace accelkit {

void make_children_use_decimal_points() {
  // LC_ALL would override LC_NUMERIC, so its value moves to the other categories.
  if (const std::string all = variable("LC_ALL").value_or(""); !all.empty()) {
    for (const char* name :
         {"LANG", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_TIME"})
      set_variables({{name, all}});
    unsetenv("LC_ALL");
  }
  set_variables({{"LC_NUMERIC", "C"}});
}

}  // namespace accelkit
