#pragma once

#include <functional>

namespace accelkit {

// Returns what `work` does. If it throws, this says why and returns the exit status for that.
int status_of(const std::function<int()>& work);

// The same in a process that can still end its children when this one is killed. Exits as that
// does; a status below zero is a signal's number.
[[noreturn]] void exit_after(const std::function<int()>& work);

}  // namespace accelkit
