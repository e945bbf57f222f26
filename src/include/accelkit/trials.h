// Lets a C or C++ program stay alive from one trial of `accelkit tune` to the next. The header
// stands alone, needs only POSIX, and may be copied into a project. docs/persistent.md explains it.
//
//   accelkit_trial trial = {0};
//   while (accelkit_next_trial(&trial)) {
//     const long long tile = accelkit_int(&trial, "tile");
//     accelkit_input(&trial, "a", a, bytes);
//     accelkit_output(&trial, "c", "fp32", c, bytes, expected);
//     while (accelkit_next_call(&trial)) multiply(a, c, tile);
//   }
#ifndef ACCELKIT_TRIALS_H
#define ACCELKIT_TRIALS_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming, readability-implicit-bool-conversion)
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Says how to reach buffers that are not in the host's memory. A buffer is whatever was given to
// accelkit_input() and its kin, such as a cl_mem. Each function must finish before it returns,
// unless the kernel is queued behind it and timed by the device.
typedef struct accelkit_device {
  void* context;
  void (*read)(void* context, void* buffer, void* host, size_t bytes);
  void (*write)(void* context, void* buffer, const void* host, size_t bytes);
  void (*fill)(void* context, void* buffer, unsigned char byte, size_t bytes);
  void (*clear_cache)(void* context);  // Without it, the host's cache is cleared.
} accelkit_device;

typedef struct accelkit_buffer {
  const char* name;
  const char* dtype;  // An input has none.
  void* buffer;
  size_t bytes;
  const void* expected;
  int is_restored;  // An output is not, and its `initial` is unused.
  void* initial;
} accelkit_buffer;

enum { accelkit_most_calls = 100 };  // The protocol's limit for one `run`.

typedef struct accelkit_trial {
  // The program may set this. Without it, buffers are in the host's memory.
  const accelkit_device* device;
  // This is true if the configuration is only built ahead of its trial. The program may then go on
  // to the next trial as soon as it has filled its cache.
  int is_build;

  // The other members are private.
  FILE* requests;
  FILE* answers;
  char* text;  // The trial's lines, each ended by a zero byte, and then the last request.
  size_t settings_bytes;
  size_t capacity;
  // The buffers' copies and `readback` are kept from trial to trial, because the page faults of
  // fresh memory take far longer than filling it.
  accelkit_buffer* buffers;
  size_t buffer_count;
  size_t buffer_capacity;
  void* readback;
  size_t readback_bytes;
  char* cache_filler;
  int is_open;
  int is_calling;
  int calls_left;
  int value_count;
  double values[accelkit_most_calls];
  const char* value_kind;
  int has_own_value;
  struct timespec start;
} accelkit_trial;

static inline void accelkit_private_quit(const char* message, const char* detail) {
  fprintf(stderr, "%s%s\n", message, detail);
  exit(1);
}

static inline void* accelkit_private_resize(void* memory, size_t bytes) {
  void* resized = realloc(memory, bytes > 0 ? bytes : 1);
  if (!resized) accelkit_private_quit("out of memory", "");
  return resized;
}

static inline FILE* accelkit_private_open(const char* variable, const char* mode) {
  const char* path = getenv(variable);
  if (!path)
    accelkit_private_quit("this program runs under `accelkit tune`, with persistent = true", "");
  FILE* file = fopen(path, mode);
  if (!file) accelkit_private_quit("cannot open ", path);
  return file;
}

// Reads a line into the place behind the settings. Returns null when there are no more.
static inline char* accelkit_private_read_line(accelkit_trial* trial) {
  for (size_t end = trial->settings_bytes;; ++end) {
    const int letter = getc(trial->requests);
    if (letter == EOF) return NULL;
    if (end == trial->capacity) {
      trial->capacity = 2 * end + 4096;
      trial->text = (char*)accelkit_private_resize(trial->text, trial->capacity);
    }
    trial->text[end] = (char)(letter == '\n' ? 0 : letter);
    if (letter == '\n') return trial->text + trial->settings_bytes;
  }
}

static inline void accelkit_private_answer(accelkit_trial* trial, const char* text) {
  fprintf(trial->answers, "%s\n", text);
  fflush(trial->answers);
}

// Ends the trial as a failure, and the program goes on to the next. Before the first call, the
// outcome is `build failed`. Only the reason's first line is kept.
static inline void accelkit_fail(accelkit_trial* trial, const char* reason) {
  if (!trial->is_open) return;
  fprintf(trial->answers, "failed %.*s", (int)strcspn(reason, "\n"), reason);
  accelkit_private_answer(trial, "");
  trial->is_open = 0;
}

// Ends the whole tuning with this message, for a fault that no configuration can avoid.
static inline void accelkit_stop(accelkit_trial* trial, const char* reason) {
  if (!trial->is_open) return;
  fprintf(trial->answers, "stop %.*s", (int)strcspn(reason, "\n"), reason);
  accelkit_private_answer(trial, "");
  trial->is_open = 0;
}

// Returns the value of a parameter, of a derived value, of a column of the cases, or of dir,
// case_dir, build_dir, rank or ranks. The text lasts until the next trial.
static inline const char* accelkit_text(const accelkit_trial* trial, const char* name) {
  const size_t length = strlen(name);
  for (const char* line = trial->text; line < trial->text + trial->settings_bytes;
       line += strlen(line) + 1) {
    const char* word = strchr(line, ' ') + 1;
    if (strncmp(word, name, length) == 0 && word[length] == ' ')
      return strchr(word + length + 1, ' ') + 1;
  }
  accelkit_private_quit("the spec has no parameter or column named ", name);
  return "";
}

// True and false are 1 and 0.
static inline long long accelkit_int(const accelkit_trial* trial, const char* name) {
  const char* text = accelkit_text(trial, name);
  if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0) return text[0] == 't';
  char* end = NULL;
  const long long number = strtoll(text, &end, 10);
  if (end == text || *end != 0) accelkit_private_quit("this is not a whole number: ", text);
  return number;
}

static inline double accelkit_float(const accelkit_trial* trial, const char* name) {
  const char* text = accelkit_text(trial, name);
  char* end = NULL;
  const double number = strtod(text, &end);
  if (end == text || *end != 0) accelkit_private_quit("this is not a number: ", text);
  return number;
}

// Returns what the buffer holds, in the host's memory. That lasts until the next such call.
static inline const void* accelkit_private_contents(accelkit_trial* trial,
                                                    const accelkit_buffer* one) {
  if (!trial->device) return one->buffer;
  if (trial->readback_bytes <= one->bytes) {
    trial->readback_bytes = one->bytes + 1;
    trial->readback = accelkit_private_resize(trial->readback, trial->readback_bytes);
  }
  trial->device->read(trial->device->context, one->buffer, trial->readback, one->bytes);
  return trial->readback;
}

static inline void accelkit_private_restore(const accelkit_trial* trial,
                                            const accelkit_buffer* one) {
  if (trial->device) {
    trial->device->write(trial->device->context, one->buffer, one->initial, one->bytes);
  } else {
    memcpy(one->buffer, one->initial, one->bytes);
  }
}

static inline void accelkit_private_add(accelkit_trial* trial, accelkit_buffer one) {
  if (trial->buffer_count == trial->buffer_capacity) {
    trial->buffers = (accelkit_buffer*)accelkit_private_resize(
        trial->buffers, ++trial->buffer_capacity * sizeof one);
    trial->buffers[trial->buffer_count].initial = NULL;
  }
  one.initial = accelkit_private_resize(trial->buffers[trial->buffer_count].initial,
                                        one.is_restored ? one.bytes : 0);
  trial->buffers[trial->buffer_count++] = one;
  if (!one.is_restored) return;
  if (trial->device) {
    trial->device->read(trial->device->context, one.buffer, one.initial, one.bytes);
  } else {
    memcpy(one.initial, one.buffer, one.bytes);
  }
}

// Declares a buffer that the kernel only reads. A trial that changes it has a wrong result.
static inline void accelkit_input(accelkit_trial* trial, const char* name, void* buffer,
                                  size_t bytes) {
  const accelkit_buffer one = {name, NULL, buffer, bytes, NULL, 1, NULL};
  accelkit_private_add(trial, one);
}

// Declares a buffer that the kernel must write whole. It is overwritten before each call, and
// verified. `dtype` is a type of `accelkit verify`. `expected` is the right result in the host's
// memory, or null if the spec has a golden file or a default.
static inline void accelkit_output(accelkit_trial* trial, const char* name, const char* dtype,
                                   void* buffer, size_t bytes, const void* expected) {
  const accelkit_buffer one = {name, dtype, buffer, bytes, expected, 0, NULL};
  accelkit_private_add(trial, one);
}

// Declares an output that the kernel also reads, or writes only in part. It gets back what it holds
// now before each call, and when the trial ends.
static inline void accelkit_updated(accelkit_trial* trial, const char* name, const char* dtype,
                                    void* buffer, size_t bytes, const void* expected) {
  const accelkit_buffer one = {name, dtype, buffer, bytes, expected, 1, NULL};
  accelkit_private_add(trial, one);
}

static inline void accelkit_private_value(accelkit_trial* trial, const char* kind, double value) {
  trial->value_kind = kind;
  trial->values[trial->value_count] = value;
  trial->has_own_value = 1;
}

// Gives this call's time by the device's events, in place of the host's clock.
static inline void accelkit_device_time(accelkit_trial* trial, double milliseconds) {
  accelkit_private_value(trial, "device", milliseconds);
}

// Starts this call's time anew, after something that must not count, such as a barrier.
static inline void accelkit_restart_clock(accelkit_trial* trial) {
  clock_gettime(CLOCK_MONOTONIC, &trial->start);
}

// Gives a number of the program's own for this call, in place of its time.
static inline void accelkit_score(accelkit_trial* trial, double score) {
  accelkit_private_value(trial, "score", score);
}

static inline void accelkit_private_clear_cache(accelkit_trial* trial) {
  const size_t bytes = (size_t)accelkit_int(trial, "clear_cache");
  if (bytes == 0) return;
  if (trial->device && trial->device->clear_cache) {
    trial->device->clear_cache(trial->device->context);
    return;
  }
  if (!trial->cache_filler) trial->cache_filler = (char*)accelkit_private_resize(NULL, bytes);
  // A memset() of this size would bypass the cache.
  for (size_t at = 0; at < bytes; at += 64) ((volatile char*)trial->cache_filler)[at] = 1;
}

static inline void accelkit_private_reset(accelkit_trial* trial) {
  for (size_t i = 0; i < trial->buffer_count; ++i) {
    const accelkit_buffer* one = &trial->buffers[i];
    if (!one->dtype) continue;
    // Floating-point numbers become NaN. Integers get a value that is less likely than -1.
    const unsigned char byte = strstr(one->dtype, "int") ? 0xA5 : 0xFF;
    if (one->is_restored) {
      accelkit_private_restore(trial, one);
    } else if (trial->device) {
      trial->device->fill(trial->device->context, one->buffer, byte, one->bytes);
    } else {
      memset(one->buffer, byte, one->bytes);
    }
  }
  accelkit_private_clear_cache(trial);
}

static inline void accelkit_private_write(const char* prefix, const accelkit_buffer* one,
                                          const char* suffix, const void* data) {
  char path[8192];
  snprintf(path, sizeof path, "%s%s%s", prefix, one->name, suffix);
  FILE* file = fopen(path, "wb");
  if (file && fwrite(data, 1, one->bytes, file) == one->bytes && fclose(file) == 0) return;
  perror(path);
  exit(1);
}

static inline void accelkit_private_save(accelkit_trial* trial, const char* prefix) {
  const char* damaged = NULL;
  for (size_t i = 0; i < trial->buffer_count; ++i) {
    const accelkit_buffer* one = &trial->buffers[i];
    const void* contents = accelkit_private_contents(trial, one);
    if (one->dtype) {
      accelkit_private_write(prefix, one, "", contents);
      if (one->expected) accelkit_private_write(prefix, one, ".expected", one->expected);
      if (one->is_restored) accelkit_private_restore(trial, one);
    } else if (memcmp(contents, one->initial, one->bytes) != 0) {
      damaged = one->name;
      accelkit_private_restore(trial, one);
    }
  }
  if (damaged) {
    char reason[256];
    snprintf(reason, sizeof reason, "it changed its input %s", damaged);
    accelkit_fail(trial, reason);
    return;
  }
  fputs("saved", trial->answers);
  for (size_t i = 0; i < trial->buffer_count; ++i) {
    if (trial->buffers[i].dtype)
      fprintf(trial->answers, " %s %s", trial->buffers[i].name, trial->buffers[i].dtype);
  }
  accelkit_private_answer(trial, "");
}

// Answers the request that is done, and serves the following ones until there are calls to make.
static inline void accelkit_private_wait_for_calls(accelkit_trial* trial) {
  if (trial->value_count > 0) fprintf(trial->answers, "values %s", trial->value_kind);
  for (int i = 0; i < trial->value_count; ++i) fprintf(trial->answers, " %.17g", trial->values[i]);
  accelkit_private_answer(trial, trial->value_count > 0 ? "" : "ready");
  trial->value_count = 0;
  while (trial->is_open && trial->calls_left == 0) {
    const char* request = accelkit_private_read_line(trial);
    if (request && strncmp(request, "run ", 4) == 0) {
      trial->calls_left = (int)strtol(request + 4, NULL, 10);
    } else if (request && strncmp(request, "save ", 5) == 0) {
      accelkit_private_save(trial, request + 5);
    } else {
      trial->is_open = 0;
    }
  }
}

// Returns whether to call the kernel once more. The time until the next return here is that
// call's, so the program waits for the device, or gives the time with accelkit_device_time().
static inline int accelkit_next_call(accelkit_trial* trial) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  if (!trial->is_open || (trial->is_build && trial->is_calling)) return 0;
  if (trial->is_calling) {
    if (!trial->has_own_value) {
      accelkit_private_value(trial, "host",
                             (double)(now.tv_sec - trial->start.tv_sec) * 1e3 +
                                 (double)(now.tv_nsec - trial->start.tv_nsec) / 1e6);
    }
    ++trial->value_count;
    --trial->calls_left;
  }
  if (trial->calls_left == 0 && !trial->is_build) accelkit_private_wait_for_calls(trial);
  if (!trial->is_open) return 0;
  accelkit_private_reset(trial);
  trial->is_calling = 1;
  trial->has_own_value = 0;
  accelkit_restart_clock(trial);
  return 1;
}

// Waits for the next configuration. Returns false when the tuning needs no more from this process.
static inline int accelkit_next_trial(accelkit_trial* trial) {
  if (!trial->requests) {
    trial->requests = accelkit_private_open("ACCELKIT_REQUESTS", "r");
    trial->answers = accelkit_private_open("ACCELKIT_ANSWERS", "w");
    accelkit_private_answer(trial, "hello 1");
  }
  if (trial->is_open && trial->is_build) {
    accelkit_private_answer(trial, "ready");
  } else {
    accelkit_fail(trial, "the program left the trial before accelkit_next_call() had returned 0");
  }
  trial->is_open = trial->is_calling = trial->calls_left = trial->value_count = 0;
  trial->buffer_count = trial->settings_bytes = 0;
  for (const char* line; (line = accelkit_private_read_line(trial)) != NULL;) {
    trial->is_build = strcmp(line, "build") == 0;
    trial->is_open = trial->is_build || strcmp(line, "trial") == 0;
    if (trial->is_open) {
      // Requests then fit behind the settings without moving the texts that the program holds.
      trial->capacity = trial->settings_bytes + 8192;
      trial->text = (char*)accelkit_private_resize(trial->text, trial->capacity);
      return 1;
    }
    if (strcmp(line, "end") != 0) trial->settings_bytes += strlen(line) + 1;
  }
  fclose(trial->requests);
  fclose(trial->answers);
  free(trial->text);
  for (size_t i = 0; i < trial->buffer_capacity; ++i) free(trial->buffers[i].initial);
  free(trial->buffers);
  free(trial->readback);
  free(trial->cache_filler);
  memset(trial, 0, sizeof *trial);
  return 0;
}
// NOLINTEND(modernize-*, readability-identifier-naming, readability-implicit-bool-conversion)

#endif
