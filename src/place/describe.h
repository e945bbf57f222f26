// A node's plan, for people and for programs.
#pragma once

#include "base/page.h"
#include "place/placement.h"

namespace accelkit::place {

// A row for each rank.
Document plan_table(const NodePlan& node);

// An object for each rank.
std::string plan_json(const NodePlan& node);

// The cores of each NUMA node, marked with their ranks, and the devices beside them.
std::vector<std::string> plan_diagram(const NodePlan& node);

// The same as a picture, with the table.
Page plan_page(const NodePlan& node);

}  // namespace accelkit::place
