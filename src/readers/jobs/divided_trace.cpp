#include "readers/jobs/divided_trace.h"

#include <utility>

#include <set>

namespace accelkit {
namespace {

Ref owner_column(Kind kind) {
  const bool is_on_a_thread = kind == Kind::call || kind == Kind::os_call || kind == Kind::range ||
                              kind == Kind::communication || kind == Kind::overhead;
  return is_on_a_thread ? Ref::thread : Ref::process;
}

// Calls `visit` with each Value and each Ref.
template <class Visit>
void for_each_column(Visit visit) {
  for (size_t i = 0; i < value_count; ++i) visit(static_cast<Value>(i));
  for (size_t i = 0; i < ref_count; ++i) visit(static_cast<Ref>(i));
}

bool are_equal(const Needs& a, const Needs& b) {
  bool have_same_columns = true;
  for (size_t kind = 0; kind < kind_count; ++kind) {
    for_each_column([&](auto column) {
      have_same_columns &= a.fields[kind].has(column) == b.fields[kind].has(column);
    });
  }
  return have_same_columns && a.spelling == b.spelling && a.memory_parts == b.memory_parts;
}

// Copies each row to the events of its part, in order.
std::vector<Events> scatter(const Events& events, std::span<const uint32_t> part_of_row,
                            size_t part_count) {
  std::vector<size_t> sizes(part_count);
  for (const uint32_t part : part_of_row) ++sizes[part];
  std::vector<Events> parts(part_count, Events(events.fields()));
  for (size_t part = 0; part < part_count; ++part) parts[part].resize(sizes[part]);
  for_each_column([&](auto column) {
    if (events[column].empty()) return;
    std::vector<decltype(parts[0][column].data())> next;
    next.reserve(part_count);
    for (Events& part : parts) next.push_back(part[column].data());
    for (RowIndex row = 0; const auto value : events[column]) *next[part_of_row[row++]]++ = value;
  });
  return parts;
}

// Gives a part its own lists, with only the entries of the whole trace's that its events use.
class ListCopier {
 public:
  ListCopier(const Trace& whole, Trace& part) : whole_(whole), part_(part) {}

  void renumber(Ref column, std::span<uint32_t> indexes) {
    switch (column) {
      case Ref::process:
        return renumber(indexes, &ListCopier::process);
      case Ref::thread:
        return renumber(indexes, &ListCopier::thread);
      case Ref::device:
        return renumber(indexes, &ListCopier::device);
      case Ref::name:
      case Ref::domain:
      case Ref::source_memory:
      case Ref::target_memory:
        return renumber(indexes, &ListCopier::name);
      case Ref::style:
      case Ref::direction:
      case Ref::exchange:
      case Ref::count_:
        return;
    }
  }

 private:
  uint32_t process(uint32_t index) {
    return copied(processes_, index, [&] {
      Process process = whole_.processes[index];
      process.host = name(process.host);
      return add(part_.processes, std::move(process));
    });
  }

  void renumber(std::span<uint32_t> indexes, uint32_t (ListCopier::*copy)(uint32_t)) {
    for (uint32_t& index : indexes) index = (this->*copy)(index);
  }

  // Index 0 means "not known" in every list, so here it also marks an entry that is not yet copied.
  template <class Copy>
  static uint32_t copied(std::vector<uint32_t>& known, uint32_t index, Copy copy) {
    if (index != 0 && known[index] == 0) known[index] = copy();
    return known[index];
  }

  template <class Entry>
  static uint32_t add(std::vector<Entry>& list, Entry entry) {
    list.push_back(std::move(entry));
    return list.size() - 1;
  }

  NameId name(NameId id) {
    return copied(names_, id, [&] { return part_.names.intern(whole_.names[id]); });
  }

  uint32_t thread(uint32_t index) {
    return copied(threads_, index, [&] {
      Thread thread = whole_.threads[index];
      thread.process = process(thread.process);
      thread.name = name(thread.name);
      return add(part_.threads, thread);
    });
  }

  uint32_t device(uint32_t index) {
    return copied(devices_, index, [&] {
      Device device = whole_.devices[index];
      for (NameId* text : {&device.name, &device.pci, &device.nearby_cpus}) *text = name(*text);
      return add(part_.devices, device);
    });
  }

  const Trace& whole_;
  Trace& part_;
  std::vector<uint32_t> names_ = std::vector<uint32_t>(whole_.names.size());
  std::vector<uint32_t> processes_ = std::vector<uint32_t>(whole_.processes.size());
  std::vector<uint32_t> threads_ = std::vector<uint32_t>(whole_.threads.size());
  std::vector<uint32_t> devices_ = std::vector<uint32_t>(whole_.devices.size());
};

// What holds for a file holds for each of its processes.
Trace with_facts_of(const Trace& whole) {
  Trace part;
  part.origin = whole.origin;
  part.program = whole.program;
  part.recording = whole.recording;
  part.is_partial = whole.is_partial;
  part.is_excerpt = whole.is_excerpt;
  part.has_losses = whole.has_losses;
  part.is_from_nsys = whole.is_from_nsys;
  part.pauses = whole.pauses;
  return part;
}

// Some formats name only the device of an allocation. It goes to the part that alone works there.
void give_allocations_to_users(const Trace& whole, const std::vector<std::set<uint32_t>>& users,
                               std::span<uint32_t> part_of_row) {
  const std::span<const uint32_t> devices = whole[Kind::allocation][Ref::device];
  for (size_t row = 0; row < devices.size(); ++row) {
    if (devices[row] != 0 && users[devices[row]].size() == 1)
      part_of_row[row] = *users[devices[row]].begin();
  }
}

}  // namespace

ProcessKey key_of(const Trace& trace, size_t process) {
  return {trace.names[trace.processes[process].host], trace.processes[process].pid};
}

uint32_t process_of(const Trace& trace, Kind kind, RowIndex row) {
  return owner_column(kind) == Ref::thread ? trace.thread(kind, row).process
                                           : trace[kind][Ref::process][row];
}

void DividedTrace::read_and_divide(const Needs& needs) {
  unread_.clear();
  needs_ = needs;
  Needs with_owners = needs;
  for (size_t i = 0; i < kind_count; ++i) {
    const auto kind = static_cast<Kind>(i);
    if (!needs[kind].empty()) with_owners.add(kind, {owner_column(kind)});
  }
  whole_ = read_whole_(with_owners);

  std::vector<uint32_t> part_of_process(whole_.processes.size());
  for (size_t process = 0; process < part_of_process.size(); ++process) {
    const auto listed = parts_.find(key_of(whole_, process));
    if (listed != parts_.end()) part_of_process[process] = listed->second;
  }
  std::vector<std::set<uint32_t>> users(whole_.devices.size());  // the parts with kernels on each
  for (size_t i = 0; i < kind_count; ++i) {
    const auto kind = static_cast<Kind>(i);
    Column<uint32_t> part_of_row(whole_[kind].size());
    for (RowIndex row = 0; row < part_of_row.size(); ++row)
      part_of_row[row] = part_of_process[process_of(whole_, kind, row)];
    if (kind == Kind::kernel && needs[Kind::allocation].has(Ref::device)) {
      for (RowIndex row = 0; const uint32_t device : whole_[kind][Ref::device])
        users[device].insert(part_of_row[row++]);
    }
    if (kind == Kind::allocation) give_allocations_to_users(whole_, users, part_of_row);
    std::vector<Events> parts =
        scatter(std::exchange(whole_[kind], Events()), part_of_row, part_count_);
    for (size_t part = 0; part < part_count_; ++part) unread_[part][i] = std::move(parts[part]);
  }
}

Trace DividedTrace::read(size_t part, const Needs& needs) {
  if (!unread_.contains(part) || !are_equal(needs, needs_)) read_and_divide(needs);
  Trace trace = with_facts_of(whole_);
  if (part == 0) trace.warnings = whole_.warnings;
  trace.events = std::move(unread_.extract(part).mapped());
  ListCopier lists(whole_, trace);
  for (Events& events : trace.events) {
    for (size_t i = 0; i < ref_count; ++i)
      lists.renumber(static_cast<Ref>(i), events[static_cast<Ref>(i)]);
  }
  if (unread_.empty()) whole_ = Trace();
  return trace;
}

}  // namespace accelkit
