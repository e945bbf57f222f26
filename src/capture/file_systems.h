#pragma once

#include <linux/magic.h>
#include <sys/vfs.h>

namespace accelkit::capture {

// Whether space that fallocate() reserved can always be written. Not so where blocks are copied
// on write (Btrfs, ZFS) or a server has the last word (NFS, Lustre).
inline bool mapping_is_safe(const struct statfs& system) {
  return system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
         system.f_type == TMPFS_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC;
}

// Clusters have many kinds of network file system, and hosts have few kinds of local one. So any
// that is not known to be local counts.
inline bool may_be_on_a_network(const struct statfs& system) {
  constexpr unsigned zfs_magic = 0x2fc12fc1;
  const auto type = static_cast<unsigned>(system.f_type);
  return !mapping_is_safe(system) && type != BTRFS_SUPER_MAGIC && type != F2FS_SUPER_MAGIC &&
         type != zfs_magic;
}

}  // namespace accelkit::capture
