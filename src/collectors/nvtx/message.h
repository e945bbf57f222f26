#pragma once

#include <string_view>

#include "collectors/nvtx/abi.h"

namespace accelkit::nvtx {

// The text of an annotation as UTF-8, from any form that NVTX accepts. Null is empty.
class Message {
 public:
  explicit Message(const char* text) : text_(text) {}
  explicit Message(const wchar_t* text);
  explicit Message(const Attributes* attributes);
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;
  ~Message();

  [[nodiscard]] const char* c_str() const { return text_ == nullptr ? "" : text_; }

 private:
  const char* text_ = nullptr;
  char* converted_ = nullptr;
};

// A copy that lasts as long as the process, and is the same for equal texts. Domains and registered
// strings use these as their handles, which therefore stay good in a forked child.
const char* permanent_copy(const char* text);

}  // namespace accelkit::nvtx
