// Makes work last: whoever starts the first thread then waits for most of a second.

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                   void* argument) {
  static int calls;
  __typeof__(pthread_create)* real = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "pthread_create");
  const int error = real(thread, attributes, start, argument);
  if (++calls == 1) usleep(900000);
  return error;
}
