#pragma once

#include "readers/capture/file_context.h"

namespace accelkit::capture {

// Hands one file's allocations, tensors and accesses to its rank's MemoryBuilder.
class MemoryDecoder {
 public:
  MemoryDecoder(FileContext& file, std::string path);

  // Ignores records of other kinds.
  void decode(const StoredRecord& record);
  void finish(bool has_exit);

 private:
  // Traced accesses stay in the file until they are wanted.
  struct TracePiece {
    uint64_t first;
    uint64_t offset;
    size_t accesses;
  };
  struct PendingLaunch {
    bool has_ended = false;
    MemoryBuilder::StoredLaunch stored;
    std::vector<TracePiece> trace;
  };
  struct Change {
    Region region;  // a release has only its address, and its time in `allocated`
    bool allocates;
  };

  [[nodiscard]] bool wants(uint32_t part) const { return (parts_ & part) == part; }
  void decode_region(const StoredRecord& record);
  void decode_launch(const StoredRecord& record);
  void decode_transfer(const StoredRecord& record);
  void add_setting(const AccessSettingRecord& record, std::string_view filter);
  void add_launch(const AccessLaunchRecord& record);
  void add_regions(std::vector<Change>& changes, std::vector<Region>& regions) const;
  static void read_trace(const InputFile& file, std::span<const TracePiece> pieces,
                         const AccessSink& sink);

  FileContext& file_;
  MemoryBuilder& builder_;
  std::string path_;
  uint32_t parts_;
  std::optional<bool> sees_transfers_;  // empty if the file records no accesses
  std::vector<Change> allocations_;
  std::vector<Change> tensors_;
  std::map<uint64_t, PendingLaunch> launches_;
};

}  // namespace accelkit::capture
