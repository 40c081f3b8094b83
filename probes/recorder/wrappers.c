// A pool of wrapper functions. Each stands for one function of one copy of a library.
#include "recorder.h"

#include <errno.h>

#define POOL_SIZE 384
static struct wrapped pool[POOL_SIZE];
static size_t used;

#ifdef __x86_64__
#define REGISTERS 6
#define PARAMETERS word a, word b, word c, word d, word e, word f
#define VALUES a, b, c, d, e, f
#define STACK_ARGUMENTS __builtin_dwarf_cfa()
#else
#define REGISTERS 8
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h
#define VALUES a, b, c, d, e, f, g, h
// Here Clang's __builtin_dwarf_cfa gives the frame pointer instead.
#define STACK_ARGUMENTS __builtin_sponentry()
#endif
#define STACK_BYTES ((MOST_ARGUMENTS - REGISTERS) * sizeof(word))

// A function with fewer arguments leaves harmless words in the others. But a fibre's stack may end
// among those, so the kernel is asked before a word is taken from a further page.
static COLD void take_readable(word *to, const word *stack) {
  static THREAD_LOCAL const word *readable;
  for (size_t i = 0; i < STACK_BYTES / sizeof(word); i++) {
    if ((word)(stack + i) % 4096 == 0 && stack + i != readable) {
      int error = errno;
      // It reads the new mask, and then refuses the action.
      bool is_readable = syscall(SYS_rt_sigprocmask, -1, stack + i, NULL, 8L) && errno != EFAULT;
      errno = error;
      if (!is_readable)
        break;
      readable = stack + i;
    }
    to[i] = stack[i];
  }
}

// A wrapper must jump here, not call: only then are the stack arguments those of the program.
// Its slot comes as a float, since no watched function has an argument in such a register.
static __attribute__((noinline)) word enter(PARAMETERS, float slot) {
  word arguments[MOST_ARGUMENTS] = {VALUES};
  const word *stack = STACK_ARGUMENTS;
  if (SELDOM(-(word)stack % 4096 < STACK_BYTES))
    take_readable(arguments + REGISTERS, stack);
  else
    memcpy(arguments + REGISTERS, stack, STACK_BYTES);
  return intercept(&pool[(int)slot], arguments);
}

// Defined from outside only to check the source with a compiler that lacks it.
#ifndef TAIL_CALL
#define TAIL_CALL __attribute__((musttail))
#endif
#define DEFINE(high, low)                                                                          \
  static word wrapper_##high##low(PARAMETERS, float unused) {                                      \
    TAIL_CALL return enter(VALUES, 0x##high##low);                                                 \
  }
#define NAME(high, low) wrapper_##high##low,
// clang-format off
#define SIXTEEN(X, h)                                                                              \
  X(h, 0) X(h, 1) X(h, 2) X(h, 3) X(h, 4) X(h, 5) X(h, 6) X(h, 7)                                  \
  X(h, 8) X(h, 9) X(h, a) X(h, b) X(h, c) X(h, d) X(h, e) X(h, f)
#define EIGHT_ROWS(X, a, b, c, d, e, f, g, h)                                                      \
  SIXTEEN(X, a) SIXTEEN(X, b) SIXTEEN(X, c) SIXTEEN(X, d)                                          \
  SIXTEEN(X, e) SIXTEEN(X, f) SIXTEEN(X, g) SIXTEEN(X, h)
#define ALL(X)                                                                                     \
  EIGHT_ROWS(X, 0, 1, 2, 3, 4, 5, 6, 7) EIGHT_ROWS(X, 8, 9, a, b, c, d, e, f)                      \
  EIGHT_ROWS(X, 10, 11, 12, 13, 14, 15, 16, 17)

// clang-format on
ALL(DEFINE)
static word (*const WRAPPERS[POOL_SIZE])(PARAMETERS, float) = {ALL(NAME)};

static size_t used_so_far(void) {
  size_t count = __atomic_load_n(&used, __ATOMIC_ACQUIRE);
  return count < POOL_SIZE ? count : POOL_SIZE;
}

bool is_wrapper(word function) {
  for (size_t slot = 0, count = used_so_far(); slot < count; slot++)
    if ((word)WRAPPERS[slot] == function)
      return true;
  return false;
}

// The latest, since an earlier one may be for a library that has gone from that address.
word existing_wrapper(word function) {
  for (size_t slot = used_so_far(); function && slot--;)
    if (pool[slot].function == function)
      return (word)WRAPPERS[slot];
  return 0;
}

// CUDA adds suffixes such as _v2 and _ptsz, which leave the arguments that are read in place.
static const struct hook *hook_for(const struct api_table *api, const char *name) {
  size_t length = strcspn(name, "_");
  for (const struct hook *hook = api->hooks;
       length < CALL_NAME && hook < api->hooks + api->hook_count; hook++)
    if (!hook->name[length] && memcmp(hook->name, name, length) == 0)
      return hook;
  return NULL;
}

// Gives the function itself if it is not watched, or the pool is used up.
word wrapper_for(const struct library *library, const char *name, word function) {
  const struct hook *hook = function ? hook_for(library->api, name) : NULL;
  if (!hook || is_wrapper(function))
    return function;
  for (size_t slot = used_so_far(); slot--;)
    if (pool[slot].function == function && pool[slot].hook == hook && pool[slot].library == library)
      return (word)WRAPPERS[slot];
  size_t slot = __atomic_fetch_add(&used, 1, __ATOMIC_ACQ_REL);
  if (slot >= POOL_SIZE) {
    record->lacked_wrappers = true;
    return function;
  }
  pool[slot] = (struct wrapped){function, hook, library};
  return (word)WRAPPERS[slot];
}
