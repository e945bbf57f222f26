#include "tune/persistent/relay.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "base/numbers.h"
#include "base/system_files.h"
#include "tune/journal/files.h"

namespace accelkit::tune {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// This byte ends either file. In the answers, a line with the rank's exit status follows it.
constexpr char end_mark = '\0';

constexpr std::string_view count_prefix = ".ranks-";

std::string requests_file(const std::string& dir, int rank) {
  return fmt::format("{}/.requests-{}", dir, rank);
}

std::string answers_file(const std::string& dir, int rank) {
  return fmt::format("{}/.answers-{}", dir, rank);
}

// NFS shows a change to other hosts when the writer has closed the file and the reader opens it.
// So neither side keeps a file open.
void append_to(const std::string& path, std::string_view text) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!file) throw Error("{}: {}", path, errno_text());
  write_all(file.get(), text, path);
}

class Relay {
 public:
  Relay(const Launch& launch, const std::string& dir, int rank)
      : requests_(requests_file(dir, rank)),
        answers_(answers_file(dir, rank)),
        rank_(launch, ".", signals_) {}

  // The agent outlives a rank that has died. Otherwise the launcher would end the other ranks, and
  // the tuner could not tell which was the first.
  ExitStatus run() {
    while (!is_closed_ || !ending_) {
      pass_requests();
      if (!ending_) pass_answers();
      wait_for_input(ending_ ? std::vector<int>() : rank_.descriptors(),
                     polling_pause(Clock::now() - last_news_), signals_);
    }
    return *ending_;
  }

 private:
  void pass_requests() {
    const std::string text = requests_.read_more();
    if (text.empty()) return;
    last_news_ = Clock::now();
    rank_.send(text.substr(0, text.find(end_mark)));
    is_closed_ = text.back() == end_mark;
    if (is_closed_) rank_.close();
  }

  void pass_answers() {
    ending_ = rank_.ending();
    std::string text = rank_.receive();
    std::ranges::replace(text, end_mark, '?');
    if (ending_) text += fmt::format("{}{} {}\n", end_mark, ending_->code, ending_->signal);
    if (text.empty()) return;
    last_news_ = Clock::now();
    append_to(answers_, text);
  }

  const HeldSignals signals_;
  FileFollower requests_;
  std::string answers_;
  PipeChannel rank_;
  Clock::time_point last_news_ = Clock::now();
  bool is_closed_ = false;
  std::optional<ExitStatus> ending_;
};

}  // namespace

std::chrono::nanoseconds polling_pause(std::chrono::nanoseconds waited) {
  return std::clamp<std::chrono::nanoseconds>(waited / 16, 50us, 10ms);
}

std::string FileFollower::read_more() {
  const InputFile file(path_);
  std::string text(std::min<uint64_t>(file.size() - offset_, 1 << 15), '\0');
  text.resize(file.read(offset_, text));
  offset_ += text.size();
  return text;
}

FileChannel::FileChannel(const std::string& dir, int rank)
    : requests_(requests_file(dir, rank)), answers_(answers_file(dir, rank)) {}

// The folder is listed, because NFS remembers for a long time that a name was not found.
std::optional<int> FileChannel::count_ranks(const std::string& dir) {
  std::optional<int> count;
  int started = 0;
  for (const std::string& name : names_in(dir)) {
    if (name.starts_with(count_prefix)) count = parse_count(name.substr(count_prefix.size()));
    started += name.starts_with(".answers-") ? 1 : 0;
  }
  return count == started ? count : std::nullopt;
}

void FileChannel::send(std::string_view text) {
  append_to(requests_, text);
}

void FileChannel::close() {
  send({&end_mark, 1});
}

std::string FileChannel::receive() {
  const std::string text = answers_.read_more();
  const size_t end = last_words_.empty() ? std::min(text.find(end_mark), text.size()) : 0;
  last_words_ += text.substr(end);
  if (last_words_.ends_with('\n')) {
    ending_.emplace();
    std::istringstream(last_words_.substr(1)) >> ending_->code >> ending_->signal;
  }
  return text.substr(0, end);
}

ExitStatus relay(const Launch& launch, const std::string& dir, int rank, int ranks) {
  if (rank == 0) append_to(fmt::format("{}/{}{}", dir, count_prefix, ranks), "");
  append_to(requests_file(dir, rank), "");
  append_to(answers_file(dir, rank), "");
  try {
    return Relay(launch, dir, rank).run();
  } catch (const Interrupted& interrupted) {
    return {.signal = interrupted.signal};
  }
}

}  // namespace accelkit::tune
