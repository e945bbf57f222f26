// Names and formats what a tuning has measured.
#pragma once

#include "tune/spec/spec.h"
#include "tune/trials/trial.h"

namespace accelkit::tune {

// Returns what the spec measures. A persistent program's trials may say otherwise.
Quantity quantity_of(const Spec& spec);

// Returns a heading for people, such as "Device time of a call".
std::string long_title(const Spec& spec, Quantity quantity);

// Returns a heading for the CSV files, with the unit of a time.
std::string short_title(const Spec& spec, Quantity quantity);

// Formats a time with a suitable unit, or a score without one.
std::string readable_value(Quantity quantity, double value);

}  // namespace accelkit::tune
