#include "tune/persistent/builders.h"

#include <utility>

#include "tune/persistent/protocol.h"

namespace accelkit::tune {

Builders::Builders(const Workplace& workplace, size_t count)
    : workplace_(workplace), launches_(workplace.spec, false), copies_(count) {}

void Builders::assign(Copy& copy, const Bindings& task) {
  copy.task = &task;
  if (copy.program && copy.program->key() == Program::key_of(workplace_.spec, task))
    return copy.program->configure(task, "build");
  copy.program.reset();
  copy.program = std::make_unique<Program>(workplace_, launches_, task);
  copy.is_starting = true;
}

void Builders::take_reply(Copy& copy) {
  const bool was_starting = std::exchange(copy.is_starting, false);
  if (!copy.program->is_alive()) {
    copy.program.reset();
  } else if (was_starting) {
    protocol::expect_hello(copy.program->answer(0));
    return copy.program->configure(*copy.task, "build");
  } else if (!protocol::failure_in(copy.program->answer(0))) {
    protocol::expect_ready(copy.program->answer(0));
  }
  copy.task = nullptr;
}

void Builders::build(const std::vector<Bindings>& configurations) {
  for (auto next = configurations.begin();;) {
    std::vector<Program*> busy;
    for (Copy& copy : copies_) {
      if (copy.task != nullptr && copy.program->has_reply()) take_reply(copy);
      if (copy.task == nullptr && next != configurations.end()) assign(copy, *next++);
      if (copy.task != nullptr) busy.push_back(copy.program.get());
    }
    if (busy.empty()) return;
    Program::wait_for_any(busy);
  }
}

}  // namespace accelkit::tune
