// What the libFuzzer targets share. Each target defines fuzz(), and aborts on a wrong result.
#pragma once

#include <string>
#include <string_view>

#include "model/trace.h"

namespace accelkit {

// Returns false for an input that belongs to another target, so that it is not kept in the corpus.
// An Error that it throws is a clear refusal of the input, and so is no finding.
bool fuzz(std::string_view input);

void require(bool holds);

// Returns the path of a file in memory that holds the bytes, until the next call.
std::string file_with(std::string_view bytes);

Needs every_column();

// Requires that each event's references lead to an entry of the trace's lists.
void check_references(const Trace& trace);

// Reads the bytes as a vendor's file, and requires that they give an Error or a sound trace.
void check_vendor_file(std::string_view bytes);

}  // namespace accelkit
