#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/drafts.h"
#include "base/error.h"
#include "base/file.h"
#include "base/interruption.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const std::string& path) {
  throw Error("cannot write {}: {}", path, errno_text());
}

// Unlike weakly_canonical(), this also follows a link to a file that does not exist yet.
fs::path link_target(fs::path path) {
  constexpr int max_links = 40;  // Linux follows no more links than this.
  for (int link = 0; link < max_links && fs::is_symlink(path); ++link)
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

// Returns whether the draft now has the old file's access control list, or like it has none.
bool copy_acl(const char* old_file, const char* draft) {
  constexpr const char* name = "system.posix_acl_access";
  std::string acl(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(old_file, name, acl.data(), acl.size());
  if (size > 0) return setxattr(draft, name, acl.data(), size, 0) == 0;
  removexattr(draft, name);  // The draft may have inherited one from its folder.
  return true;
}

// Only root can keep another user's ownership, and only a member can keep a group. The group's
// rights are dropped if they would go to other people than before.
void copy_permissions(const char* old_file, const char* draft) {
  struct stat old{};
  if (stat(old_file, &old) != 0) return;
  const bool keeps_group = chown(draft, old.st_uid, old.st_gid) == 0 ||
                           chown(draft, static_cast<uid_t>(-1), old.st_gid) == 0;
  const bool keeps_rights = keeps_group && copy_acl(old_file, draft);
  chmod(draft, old.st_mode & (S_IRWXU | S_IRWXO | (keeps_rights ? S_IRWXG : 0)));
}

// Fails with EEXIST if the name is taken. A hard link does that atomically on NFS and Lustre too,
// which lack RENAME_NOREPLACE. Where there are no hard links either, as on FAT and many FUSE
// mounts, an empty file reserves the name first.
bool rename_without_replacing(const char* from, const char* to) {
  if (linkat(AT_FDCWD, from, AT_FDCWD, to, 0) == 0) {
    unlink(from);
    return true;
  }
  if (!Descriptor(open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600))) return false;
  if (rename(from, to) == 0) return true;
  const int error = errno;
  unlink(to);
  errno = error;
  return false;
}

}  // namespace

PendingFile::PendingFile(std::string path, IfExists if_exists)
    : path_(std::move(path)), if_exists_(if_exists) {
  // This also fails for a link that the kernel would not follow: a loop, or a stranger's in /tmp.
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail_to_write(path_);
  if (exists && !S_ISREG(old.st_mode))
    throw Error("cannot write {}: it is not a regular file", path_);
  target_ = if_exists == IfExists::replace ? link_target(path_).string() : path_;

  const fs::path folder = fs::path(target_).parent_path();
  remove_abandoned_drafts(folder);
  temporary_path_ = folder / new_draft_name();
  remove_on_signal(temporary_path_.c_str());
  // The draft of a file that exists stays private until it gets that file's permissions.
  descriptor_ = Descriptor(
      open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
  if (descriptor_) return;
  remove_on_signal(nullptr);
  fail_to_write(path_);
}

PendingFile::~PendingFile() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
  remove_on_signal(nullptr);
}

void PendingFile::commit() {
  const char* draft = temporary_path_.c_str();
  // A network file system reports a full disk only when the data reaches it.
  if (fsync(descriptor_.get()) != 0) fail_to_write(path_);
  if (if_exists_ == IfExists::replace) {
    copy_permissions(target_.c_str(), draft);
    if (rename(draft, target_.c_str()) != 0) fail_to_write(path_);
  } else if (!rename_without_replacing(draft, target_.c_str())) {
    if (errno != EEXIST) fail_to_write(path_);
    throw Error(
        "{} appeared while it was being written, and is left as it is; give -o another name, or "
        "add --force-overwrite",
        path_);
  }
  remove_on_signal(nullptr);
  temporary_path_.clear();
}

}  // namespace accelkit
