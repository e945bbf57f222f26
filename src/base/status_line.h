// One line on stderr that says what long work is doing. It shows only on a terminal, and only while
// this process is in the foreground.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace accelkit {

void show_status(std::string_view text);

// Whatever else writes to the terminal calls this first.
void clear_status();

// Stages show nothing before this, since most callers of the same code have a terminal that is
// their program's, or a line of their own; nor after, once results have begun.
void allow_stages(bool allowed);

// While one lasts, the status line names it and counts its seconds. Quick work never shows.
class Stage {
 public:
  explicit Stage(std::string name);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  void rename(std::string name);

 private:
  void tick();

  std::mutex mutex_;
  std::condition_variable ended_;
  std::string name_;
  bool has_ended_ = false;
  std::thread ticker_;
};

}  // namespace accelkit
