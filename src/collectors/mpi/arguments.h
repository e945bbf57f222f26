// Reads the words of a call as the typed parameters of the function that describes it.
#pragma once

#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

#include "capture/format.h"
#include "collectors/mpi/library.h"

namespace accelkit::mpi {

using Record = capture::CommunicationRecord;

struct Unused {};

struct Buffer {
  bool is_in_place;
};

// An int, or an MPI_Count in MPI 4's functions that end in _c.
using Count = int64_t;

struct Counts {
  const void* array;
  bool are_large;

  Count operator[](int index) const {
    return are_large ? static_cast<const int64_t*>(array)[index]
                     : static_cast<const int*>(array)[index];
  }
};

struct Handles {
  const char* array;

  Handle operator[](int index) const {
    const size_t bytes = library().abi.handle_bytes;
    Handle handle{};
    memcpy(&handle, array + index * bytes, bytes);
    return handle;
  }
};

template <class Type>
Type read_argument(Word word, bool has_large_counts) {
  if constexpr (std::is_same_v<Type, Unused>) {
    return {};
  } else if constexpr (std::is_same_v<Type, Buffer>) {
    return {static_cast<intptr_t>(word) == library().abi.in_place};
  } else if constexpr (std::is_same_v<Type, int>) {
    return static_cast<int>(word);
  } else if constexpr (std::is_same_v<Type, Count>) {
    return has_large_counts ? static_cast<Count>(word) : static_cast<int>(word);
  } else if constexpr (std::is_same_v<Type, Counts>) {
    return {std::bit_cast<const void*>(word), has_large_counts};
  } else if constexpr (std::is_same_v<Type, Handle>) {
    return Handles{reinterpret_cast<const char*>(&word)}[0];
  } else {
    return std::bit_cast<Type>(word);
  }
}

using Describe = void (*)(Record& record, const Word* words, bool has_large_counts);

// A describer's parameters are the record and then the first of the MPI function's.
template <auto Describer>
struct Adapter;

template <class... Parameters, void (*Describer)(Record&, Parameters...)>
struct Adapter<Describer> {
  static constexpr size_t parameter_count = sizeof...(Parameters);
  static constexpr bool reads_status = (std::is_same_v<Parameters, const Status*> || ...);

  static void describe(Record& record, const Word* words, bool has_large_counts) {
    [&]<size_t... Index>(std::index_sequence<Index...>) {
      Describer(record, read_argument<Parameters>(words[Index], has_large_counts)...);
    }(std::index_sequence_for<Parameters...>{});
  }
};

// The type need not be valid if the count is zero.
inline uint64_t bytes_of(Count count, Handle type) {
  return count == 0 ? 0 : count * ask<int64_t>(library().type_size, type);
}

}  // namespace accelkit::mpi
