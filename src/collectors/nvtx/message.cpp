#include "collectors/nvtx/message.h"

#include <pthread.h>
#include <search.h>

#include <cstdlib>
#include <cstring>
#include <cwchar>

#include "collectors/lock.h"

namespace accelkit::nvtx {
namespace {

// wcstombs would follow the program's locale, which is usually "C".
char* to_utf8(const wchar_t* text) {
  if (text == nullptr) return nullptr;
  auto* result = static_cast<char*>(malloc(4 * wcslen(text) + 1));
  if (result == nullptr) return nullptr;
  char* out = result;
  for (; *text != 0; ++text) {
    const auto code = static_cast<uint32_t>(*text) & 0x1fffff;
    int following = 0;
    for (const uint32_t limit : {0x80U, 0x800U, 0x10000U}) following += code >= limit ? 1 : 0;
    const uint32_t lead = following == 0 ? 0 : 0xff80U >> following;
    *out++ = static_cast<char>(lead | code >> 6 * following);
    while (following-- > 0) *out++ = static_cast<char>(0x80 | (code >> 6 * following & 0x3f));
  }
  *out = '\0';
  return result;
}

struct Copies {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  void* tree = nullptr;
};
constinit Copies copies;

[[gnu::constructor]] void forget_copies_on_fork() {
  pthread_atfork(nullptr, nullptr, [] { copies = {}; });
}

int compare_texts(const void* a, const void* b) {
  return strcmp(static_cast<const char*>(a), static_cast<const char*>(b));
}

}  // namespace

Message::Message(const wchar_t* text) : converted_(to_utf8(text)) {
  text_ = converted_;
}

Message::Message(const Attributes* attributes) {
  if (attributes == nullptr) return;
  const MessageType type = attributes->message_type;
  if (type == MessageType::narrow || type == MessageType::registered) {
    text_ = static_cast<const char*>(attributes->message);
  } else if (type == MessageType::wide) {
    text_ = converted_ = to_utf8(static_cast<const wchar_t*>(attributes->message));
  }
}

Message::~Message() {
  free(converted_);
}

const char* permanent_copy(const char* text) {
  const Lock lock(copies.mutex);
  if (void* node = tfind(text, &copies.tree, compare_texts)) return *static_cast<char**>(node);
  char* copy = strdup(text);
  if (copy != nullptr) tsearch(copy, &copies.tree, compare_texts);
  return copy;
}

}  // namespace accelkit::nvtx
