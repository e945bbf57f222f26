#pragma once

#include "tune/persistent/program.h"

namespace accelkit::tune {

// Copies of a persistent program that only build, so that the copy that measures finds its kernels
// in their cache. A failure here means nothing, since the trial itself will meet it again.
class Builders {
 public:
  Builders(const Workplace& workplace, size_t count);

  // Returns when all are idle.
  void build(const std::vector<Bindings>& configurations);

 private:
  struct Copy {
    std::unique_ptr<Program> program;
    const Bindings* task = nullptr;
    bool is_starting = false;
  };

  void assign(Copy& copy, const Bindings& task);
  void take_reply(Copy& copy);

  const Workplace& workplace_;
  Launches launches_;
  std::vector<Copy> copies_;
};

}  // namespace accelkit::tune
