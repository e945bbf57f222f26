// A cover as sentences and tables for people.
#pragma once

#include "base/page.h"
#include "tune/cover/cover.h"

namespace accelkit::tune {

// Adds what the cover loses, its rule, and what smaller covers lose.
void add_cover_summary(const Spec& spec, const Cover& cover, Document& document);

// Adds a plot of the losses, and each case with its configuration.
void add_cover_details(const Spec& spec, const Cover& cover, Quantity quantity, Page& page);

// Returns a sentence on the winners that failed when they were run again, or "" if none did.
std::string failed_winners_note(const Cover& cover);

}  // namespace accelkit::tune
