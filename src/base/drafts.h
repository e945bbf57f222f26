// The hidden files in which outputs are written until they are whole. A draft's name says which
// process writes it, so that a later process can remove the draft of one that was killed.
#pragma once

#include <filesystem>
#include <string>

namespace accelkit {

std::string new_draft_name();

// Removes this user's drafts whose writer has died. A draft from another host or container is
// removed once it has not changed for a day. A process looks at each folder only once.
void remove_abandoned_drafts(const std::filesystem::path& folder);

}  // namespace accelkit
