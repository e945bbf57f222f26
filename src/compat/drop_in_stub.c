// This stub is installed in lib/accelkit/drop-ins under each tool's name, and executes accelkit
// under that name. A script would not do, because its shell would change the environment that the
// user's program gets.
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  static const char way_to_binary[] = "/../../../bin/accelkit";
  static char self[PATH_MAX];
  static char binary[sizeof self + sizeof way_to_binary];
  if (argc < 1) return 2;
  if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) {
    perror("accelkit: cannot read /proc/self/exe");
    return 127;
  }
  snprintf(binary, sizeof binary, "%.*s%s", (int)(strrchr(self, '/') - self), self, way_to_binary);
  argv[0] = self;
  execv(binary, argv);
  fprintf(stderr, "accelkit: cannot run %s: %s; link to a drop-in, and do not copy it alone\n",
          binary, strerror(errno));
  return 127;
}
