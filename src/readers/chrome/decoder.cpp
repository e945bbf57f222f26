#include "readers/chrome/decoder.h"

#include "base/text.h"
#include "base/units.h"

namespace accelkit::chrome {

Decoder::Decoder(VendorBuilder& builder, const std::vector<std::string_view>& own_paths)
    : builder(builder), selection_{{"ph", "cat", "name", "pid", "tid", "ts", "dur", "args/name"}} {
  selection_.paths.insert(selection_.paths.end(), own_paths.begin(), own_paths.end());
}

void Decoder::leave_out(size_t key, std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) {
    selection_.shortcuts.push_back({key, text, json::Selection::Shortcut::leave_out});
  }
}

void Decoder::ignore_arguments(std::string_view category) {
  selection_.shortcuts.push_back(
      {key::category, category, json::Selection::Shortcut::ignore_inner_objects});
}

void Decoder::keep_arguments(std::string_view name) {
  selection_.shortcuts.push_back({key::name, name, json::Selection::Shortcut::read_all});
}

void Decoder::decode(const json::Record& record) {
  const std::string_view letter = record.text(key::phase);
  const char phase = letter.empty() ? '\0' : letter[0];
  if (phase == 'X') {
    Span span{record, record.text(key::category), record.text(key::name),
              lasting(record.number(key::start, micro_to_nano),
                      record.number(key::duration, micro_to_nano))};
    add_span(span);
  } else if (phase == 'M') {
    add_metadata(record);
  } else if (phase == 'B') {
    begun_[lane(record)].push_back({builder.name(record.text(key::category)),
                                    builder.name(record.text(key::name)),
                                    record.number(key::start, micro_to_nano)});
  } else if (phase == 'E') {
    end_span(record);
  } else {
    add_other(record, phase);
  }
}

void Decoder::add_metadata(const json::Record& record) {
  const Lane place = lane(record);
  const std::string_view label = trimmed(record.text(key::label));
  if (record.text(key::name) == "thread_name") name_thread(place, label);
  if (record.text(key::name) == "process_name") name_process(place.first, label);
}

void Decoder::name_thread(Lane place, std::string_view name) {
  builder.name_thread(place.first, place.second, name);
}

void Decoder::end_span(const json::Record& record) {
  std::vector<Begun>& stack = begun_[lane(record)];
  if (stack.empty()) return;  // it began before the recording
  const Begun begun = stack.back();
  stack.pop_back();
  const Names& names = builder.trace.names;
  Span span{record, names[begun.category], names[begun.name],
            between(begun.start, record.number(key::start, micro_to_nano))};
  add_span(span);
}

void Decoder::finish() {
  int64_t unended = 0;
  for (const auto& [lane, stack] : begun_) unended += std::ssize(stack);
  if (unended > 0) {
    builder.warn(
        fmt::format("Left out, for never ending: {}.", counted(unended, "event", "events")));
  }
  complete();
}

int64_t Decoder::id(const json::Record& record, size_t key) {
  const int64_t number = record.number(key);
  if (number != no_value || !record.has(key)) return number;
  return -1 - int64_t{builder.name(record.text(key))};
}

uint32_t Decoder::thread(const json::Record& record) {
  const auto [pid, tid] = lane(record);
  return builder.thread(pid, tid);
}

bool is_function_of(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    return name.size() > prefix.size() && name.starts_with(prefix) && name[prefix.size()] >= 'A' &&
           name[prefix.size()] <= 'Z';
  });
}

}  // namespace accelkit::chrome
