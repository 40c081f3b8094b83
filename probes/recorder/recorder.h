// The library that `run --record` preloads. docs/recording.md says how it works.
#pragma once
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
// A driver's launch sweeps the processor's caches, so every jump on the way to the next one costs.
// What a launch seldom needs is kept off that way.
#define SELDOM(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))
#define INLINE inline __attribute__((always_inline))

// Files and mappings go straight to the kernel: an I/O tracer may have replaced libc's functions,
// and not have started yet.
static inline int open_file(const char *path, int mode) {
  return syscall(SYS_openat, AT_FDCWD, path, mode | O_CLOEXEC);
}

// Every watched function takes only integers and pointers, and at most this many.
typedef uintptr_t word;
#define MOST_ARGUMENTS 14

// What a function does beyond its step.
enum role {
  PLAIN,
  RUNS_KERNEL,
  PINS_HOST_MEMORY,
  // It returns only when earlier kernels have run.
  AWAITS_KERNELS,
  LISTS_DEVICES,
  SELECTS_DEVICE,
  MAKES_QUEUE,
  GIVES_FUNCTION,
};

// A watched function. The numbers are positions of arguments from 1, and 0 where there is none.
struct hook {
  char name[CALL_NAME];
  enum step step;
  enum role role;
  // Where the result code is stored, if the function returns a handle instead.
  unsigned char error;
  // The kernel, program, module or context that it acts on, and where it stores a new one.
  unsigned char subject, made;
  unsigned char image, size, kernel_name, ordinal;
  // The first argument of the launch's shape, in the API's own form.
  unsigned char shape;
  // The flag without which it does not wait.
  unsigned char blocking;
  // It returns a pointer, and gives no code.
  bool fails_with_null;
  // A code that only says that the work is not done yet.
  int32_t unfinished;
};

struct call {
  const struct hook *hook;
  const struct library *library;
  word *arguments, result;
  int32_t code;
};

static inline word argument(const struct call *call, int position) {
  return position ? call->arguments[position - 1] : 0;
}

#define MOST_QUERIES 11

// One copy of an API's library.
struct library {
  const struct api_table *api;
  word base;
  // The addresses of `api->queries`, or 0.
  word queries[MOST_QUERIES];
};

// Calls one of the API's own functions. One that the library lacks counts as failing.
#define ASK(library, query, ...)                                                                   \
  ask((library)->queries[query], AS_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0))
static inline bool ask(word function, word a, word b, word c, word d, word e, word f) {
  return function && ((int (*)(word, word, word, word, word, word))function)(a, b, c, d, e, f) == 0;
}
#define AS_WORDS(a, b, c, d, e, f, ...)                                                            \
  (word)(a), (word)(b), (word)(c), (word)(d), (word)(e), (word)(f)

struct api_table {
  enum api api;
  // How the library's file name begins.
  const char *file;
  const struct hook *hooks;
  size_t hook_count;
  const char *queries[MOST_QUERIES], *masks[3];
  // Fills in a device's row.
  void (*describe)(const struct library *, word device, struct device_row *);
  // The row of the device on which a launch ran.
  struct device_row *(*device_of_launch)(const struct call *);
  // After a successful call of a role that the API defines.
  void (*succeeded)(struct call *);
  // Adds what the API can tell of a failure.
  void (*explain)(const struct call *, struct failure_row *);
  // For an API that passes the kernel's name in a structure.
  const char *(*kernel_name)(const struct call *);
};

extern const struct api_table opencl, level_zero, cuda, cuda_runtime, hip;

// A function that has a wrapper.
struct wrapped {
  word function;
  const struct hook *hook;
  const struct library *library;
};

// What is known of a handle in this process.
struct handle {
  word handle, image, image_size, device;
  bool is_listed;
  char name[KERNEL_NAME];
};

// tables.c
extern struct record *record;
void copy_text(char *to, size_t room, const char *from);
void copy_log(struct failure_row *, const char *log);
void note_library(const char *path);
void note_kernel(const char *name);
struct device_row *device_row(const struct library *, word device);
void set_device(struct failure_row *, const struct device_row *);
void set_uuid(struct device_row *, const unsigned char uuid[16]);
struct failure_row *failure_row(const char *call, int32_t code, uint64_t variant, bool *is_new);
struct handle *remember(word handle);
struct handle *recall(word handle);

// wrappers.c
bool is_wrapper(word function);
word wrapper_for(const struct library *, const char *name, word function);
word existing_wrapper(word function);

// calls.c
word intercept(const struct wrapped *, word *arguments);
void note_unwatched_failure(const struct call *);
void forget_parent(void);

// image.c
void describe_image(word image, size_t size, struct failure_row *);

// launchers.c
void stop_at_launcher(const char *own_path);
