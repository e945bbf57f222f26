// Forking, reaping and ending the children of this process.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string_view>

#include "base/process.h"

namespace accelkit {

// What happens to a child when its parent dies, even by SIGKILL.
enum class OnParentDeath { nothing, terminate, kill };

// Forks a child, which runs `body` and exits with the status that it returns. The child never
// returns or unwinds into the caller, and runs no exit handlers. It inherits the signal mask, so a
// body that executes a program calls HeldSignals::restore() first. If there can be no child, this
// throws an Error whose message is `failure` followed by the cause.
pid_t fork_child(std::string_view failure, OnParentDeath on_parent_death,
                 const std::function<int()>& body);

// Runs `body` in a process that has a session of its own and is not a child of this one. Signals to
// our process group miss it, and reap_child() never sees it. Call this before adopt_orphans().
void fork_detached(std::string_view failure, const std::function<int()>& body);

// Makes this process a subreaper: descendants whose parents die become its children.
void adopt_orphans();

struct EndedChild {
  pid_t pid;
  ExitStatus status;
};

// Reaps one child that has ended, if there is one. It does not block.
std::optional<EndedChild> reap_child();

// Makes the next two functions overlook a child, or no longer do so.
void spare_child(pid_t child, bool is_spared);

// Returns whether any child is running or has yet to be reaped.
bool has_children();

// Sends SIGTERM to each child that is not yet in `told`, and adds it there. Once `is_late`, it
// sends SIGKILL to all of them. Orphans may be adopted at any time, so callers repeat this.
void end_children(std::set<pid_t>& told, bool is_late);

// Points one of this process's standard streams at /dev/null.
void redirect_to_null(int stream);

}  // namespace accelkit
