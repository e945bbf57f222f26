#pragma once

#include <sqlite3.h>

#include <string>
#include <string_view>

namespace accelkit {

// "line 2, column 7".
std::string place_in(std::string_view sql, size_t offset);

// SQLite's message for a statement that it could not prepare, with its place and the nearest names.
// It may run statements of its own, and removes the connection's authorizer.
std::string explain_mistake(sqlite3* database, const std::string& sql);

}  // namespace accelkit
