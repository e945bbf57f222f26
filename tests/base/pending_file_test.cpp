#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "scratch_folder.h"

namespace accelkit {
namespace {

// Makes this thread see a file system without hard links, such as FAT.
void refuse_hard_links() {
  std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_linkat, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{steps.size(), steps.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

void write_while(const std::string& path, const std::function<void()>& meanwhile) {
  PendingFile file(path, IfExists::fail);
  std::ofstream(file.temporary_path()) << "ours";
  meanwhile();
  file.commit();
}

void expect_only_a_free_name_to_be_taken() {
  const ScratchFolder scratch;
  const std::string free = scratch.path / "free";
  const std::string taken = scratch.path / "taken";
  write_while(free, [] {});
  EXPECT_THROW(write_while(taken, [&] { std::ofstream(taken) << "theirs"; }), Error);
  EXPECT_EQ(InputFile(free).head(9), "ours");
  EXPECT_EQ(InputFile(taken).head(9), "theirs");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path), {}), 2);
}

TEST(PendingFile, AFileThatAppearsMeanwhileIsKept) {
  expect_only_a_free_name_to_be_taken();
}

TEST(PendingFile, AFileThatAppearsMeanwhileIsKeptWithoutHardLinks) {
  std::thread([] {
    refuse_hard_links();
    expect_only_a_free_name_to_be_taken();
  }).join();
}

}  // namespace
}  // namespace accelkit
