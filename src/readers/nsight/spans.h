#pragma once

#include "readers/nsight/table.h"

namespace accelkit::nsight {

// Whether the table holds the events of OpenMP, OpenACC, system calls or another source of spans.
bool is_span_table(std::string_view table);

void read_spans(const EventTable& table, StoredTrace& trace);

}  // namespace accelkit::nsight
