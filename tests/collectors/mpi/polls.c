// Polls for a message that does not come. The first argument chooses how, and the second how often.
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static MPI_Request request;
static long rounds;
static sem_t has_polled;

static void test(long times) {
  int flag = 0;
  for (long i = 0; i < times; ++i) MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

static void compute(long nanoseconds) {
  struct timespec start, now;
  clock_gettime(CLOCK_MONOTONIC, &start);
  do {
    clock_gettime(CLOCK_MONOTONIC, &now);
  } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < nanoseconds);
}

static void every_function(void) {
  int flag = 0, index = 0, *memory = NULL;
  MPI_Request none = MPI_REQUEST_NULL;
  MPI_Message message;
  MPI_Group everyone;
  MPI_Win window;
  MPI_Comm_group(MPI_COMM_WORLD, &everyone);
  MPI_Win_allocate(4, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  MPI_Win_post(everyone, 0, window);
  for (long i = 0; i < rounds; ++i) {
    test(1);
    MPI_Test(&none, &flag, MPI_STATUS_IGNORE);
    MPI_Testall(1, &request, &flag, MPI_STATUSES_IGNORE);
    MPI_Testany(1, i % 2 ? &request : &none, &index, &flag, MPI_STATUS_IGNORE);
    MPI_Testsome(1, i % 2 ? &request : &none, &flag, &index, MPI_STATUSES_IGNORE);
    MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, 2, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Improbe(0, 2, MPI_COMM_WORLD, &flag, &message, MPI_STATUS_IGNORE);
    MPI_Win_test(window, &flag);
  }
  MPI_Win_start(everyone, 0, window);
  MPI_Win_complete(window);
  MPI_Win_wait(window);
  MPI_Win_free(&window);
}

static void* poll_and_end(void* unused) {
  test(rounds);
  return unused;
}

static void* poll_and_sleep(void* unused) {
  test(rounds);
  sem_post(&has_polled);
  pause();
  return unused;
}

static void threads(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, poll_and_end, NULL);
  pthread_join(thread, NULL);
  sem_init(&has_polled, 0, 0);
  pthread_create(&thread, NULL, poll_and_sleep, NULL);
  sem_wait(&has_polled);
}

// In each round it polls `polls` times and then computes.
static void work(long polls, long nanoseconds) {
  for (long i = 0; i < rounds; ++i) {
    test(polls);
    if (nanoseconds > 0) compute(nanoseconds);
  }
}

int main(int count, char** arguments) {
  int provided = 0, rank = 0, flag = 0;
  const char* mode = arguments[1];
  rounds = strtol(arguments[2], NULL, 10);
  const int level = strcmp(mode, "threads") == 0 ? MPI_THREAD_SERIALIZED : MPI_THREAD_SINGLE;
  MPI_Init_thread(NULL, NULL, level, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Irecv(NULL, 0, MPI_INT, rank, 1, MPI_COMM_WORLD, &request);
  if (strcmp(mode, "every-function") == 0) every_function();
  if (strcmp(mode, "threads") == 0) threads();
  if (count == 5) work(strtol(arguments[3], NULL, 10), strtol(arguments[4], NULL, 10));
  if (strcmp(mode, "killed") == 0) raise(SIGKILL);
  if (strcmp(mode, "exits") == 0) return 0;
  MPI_Send(NULL, 0, MPI_INT, rank, 1, MPI_COMM_WORLD);
  while (!flag) MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
  MPI_Finalize();
}
