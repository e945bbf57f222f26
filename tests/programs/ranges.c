/* usage: ranges SCENARIO [COUNT]. Annotates itself with NVTX; each scenario is a function here. */
#include <errno.h>
#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static long count = 0;

static void repeat(const char* name, long times) {
  for (long i = 0; i < times; ++i) {
    errno = EDOM;
    nvtxRangePushA(name);
    nvtxRangePop();
    if (errno != EDOM) abort();
  }
}

static nvtxEventAttributes_t attributes(int type, nvtxMessageValue_t message) {
  nvtxEventAttributes_t result = {.version = NVTX_VERSION, .size = sizeof result};
  result.messageType = type;
  result.message = message;
  return result;
}

static void* end_range(void* id) {
  nvtxRangeEnd(*(nvtxRangeId_t*)id);
  return NULL;
}

static void every_form(void) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("io");
  const nvtxEventAttributes_t registered =
      attributes(NVTX_MESSAGE_TYPE_REGISTERED,
                 (nvtxMessageValue_t){.registered = nvtxDomainRegisterStringA(domain, "read")});
  const nvtxEventAttributes_t wide =
      attributes(NVTX_MESSAGE_TYPE_UNICODE, (nvtxMessageValue_t){.unicode = L"wide"});

  nvtxRangePushA("outer");
  nvtxDomainRangePushEx(domain, &registered);
  nvtxRangePushW(L"gr\u00f6\u00dfe \u4e2d \U0001F600");
  nvtxDomainRangePop(nvtxDomainCreateW(L"io")); /* each domain has a stack of its own */
  usleep(2000);
  nvtxRangePop();
  nvtxMarkA("mark");
  nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &wide));

  nvtxRangeId_t id = nvtxRangeStartA("handed over");
  pthread_t thread;
  pthread_create(&thread, NULL, end_range, &id);
  pthread_join(thread, NULL);
  nvtxRangePop();
  nvtxRangePop(); /* one too many */
  nvtxRangePushA("never closed");
  usleep(2000);
}

static void* work(void* name) {
  repeat(name, count);
  return NULL;
}

static void threads(void) {
  for (int round = 0; round < 50; ++round) {
    pthread_t workers[4];
    for (int i = 0; i < 4; ++i) pthread_create(&workers[i], NULL, work, "thread");
    for (int i = 0; i < 4; ++i) pthread_join(workers[i], NULL);
  }
}

/* Forks while another thread is recording, and so may hold the collector's locks. */
static void forks(void) {
  pthread_t busy;
  pthread_create(&busy, NULL, work, "busy");
  nvtxRangePushA("around");
  for (int i = 0; i < 10; ++i) {
    if (fork() != 0) continue;
    repeat("child", count);
    nvtxRangePop();
    exit(0);
  }
  repeat("parent", count);
  nvtxRangePop();
  pthread_join(busy, NULL);
  while (wait(NULL) > 0) continue;
}

/* Prints how many ranges have ended, after every hundred, until it is killed. */
static void endless(void) {
  for (long done = 100;; done += 100) {
    repeat("tick", 100);
    dprintf(STDOUT_FILENO, "%ld\n", done);
  }
}

/* As a daemon does; the next file then gets the lowest descriptor. */
static void closes_descriptors(void) {
  repeat("tick", count);
  for (int descriptor = 3; descriptor < 256; ++descriptor) close(descriptor);
  dprintf(open("own.txt", O_RDWR | O_CREAT, 0600), "mine");
  if (chdir("/") != 0) abort();
  repeat("tick", count);
}

static void annotate_signal(int number) {
  (void)number;
  nvtxMarkA("signal"); /* NOLINT(bugprone-signal-handler): what the collector must survive */
}

static void signals(void) {
  repeat("tick", 1);
  const struct sigaction action = {.sa_handler = annotate_signal, .sa_flags = SA_RESTART};
  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  repeat("tick", count - 1);
}

static void mark_in_child(void) {
  nvtxMarkA("an earlier fork handler");
}

static void fork_handler(void) {
  pthread_atfork(NULL, NULL, mark_in_child);
  repeat("tick", 1);
  for (int i = 0; i < 20; ++i) {
    if (fork() == 0) _exit(0);
    repeat("tick", count);
  }
  while (wait(NULL) > 0) continue;
}

static void* print_for_ever(void* unused) {
  for (;;) dprintf(STDOUT_FILENO, "nobody reads this");
  return unused;
}

static void closes_stdout(void) {
  repeat("tick", 1);
  close(STDOUT_FILENO);
  pthread_t printer;
  pthread_create(&printer, NULL, print_for_ever, NULL);
  repeat("tick", count - 1);
  _exit(0);
}

static void child_has_no_descriptors(void) {
  repeat("tick", 1);
  if (fork() == 0) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    repeat("child", 1);
    _exit(0);
  }
  wait(NULL);
}

static void heartbeat(void) {
  dprintf(STDOUT_FILENO, "up\n");
  for (;; usleep(1000)) repeat("tick", 1);
}

static void plain(void) {
  repeat("tick", count);
}

static void pauses_then_dies(void) {
  repeat("tick", count);
  sleep(1);
  raise(SIGKILL);
}

static void main_thread_ends(void) {
  repeat("tick", count);
  pthread_exit(NULL);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {{"every-form", every_form},
                   {"threads", threads},
                   {"forks", forks},
                   {"endless", endless},
                   {"closes-descriptors", closes_descriptors},
                   {"signals", signals},
                   {"plain", plain},
                   {"heartbeat", heartbeat},
                   {"fork-handler", fork_handler},
                   {"closes-stdout", closes_stdout},
                   {"child-has-no-descriptors", child_has_no_descriptors},
                   {"pauses-then-dies", pauses_then_dies},
                   {"main-thread-ends", main_thread_ends}};
  if (argc > 2) count = strtol(argv[2], NULL, 10);
  for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; ++i) {
    if (strcmp(argv[1], scenarios[i].name) != 0) continue;
    scenarios[i].run();
    puts("done");
    return 0;
  }
  return 2;
}
