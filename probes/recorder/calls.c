// What happens around each watched call, in every API.
#include "recorder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static THREAD_LOCAL struct {
  struct thread_row *row;
  // Where errno is, which spares a call into libc.
  int *error;
  // The API in which the thread is. What that calls of itself is not the program's doing.
  const struct api_table *inside;
  // A failure after which the thread has made no call yet.
  struct failure_row *last_failure;
  const struct handle *last_kernel;
  uint64_t kernels_found_since_launch;
} self;

// This process's failures that it has not recovered from, or not launched a kernel since, as bits
// by their position in the record.
static uint64_t unrecovered[STEPS], before_launch;
_Static_assert(LENGTH(record->failures.rows) <= 64, "each failure has a bit");
// Its latest failure, and how many of its builds have failed.
static struct failure_row *latest;
static uint64_t failed_builds;

void forget_parent(void) {
  memset(&self, 0, sizeof self);
  memset(unrecovered, 0, sizeof unrecovered);
  before_launch = failed_builds = 0, latest = NULL;
}

// A process that ends in good order is stuck nowhere, whatever its other threads are doing.
__attribute__((destructor)) static void end_calls(void) {
  if (!record || !record->threads.count)
    return;
  uint64_t pid = getpid();
  for (size_t i = 0; i < LENGTH(record->threads.rows); i++)
    if (record->threads.rows[i].pid == pid)
      record->threads.rows[i].since_ms = 0;
}

static COLD void add_thread(void) {
  self.row = &record->threads.rows[syscall(SYS_gettid) % LENGTH(record->threads.rows)];
  self.row->pid = getpid();
  self.row->last_kernel[0] = 0;
  self.error = &errno;
  __atomic_fetch_add(&record->threads.count, 1, __ATOMIC_RELAXED);
}

static INLINE void begin(const struct hook *hook) {
  if (SELDOM(!self.row))
    add_thread();
  if (SELDOM(self.last_failure) && hook->step > CONTEXT)
    memcpy(self.last_failure->next_call, hook->name, CALL_NAME), self.last_failure = NULL;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  memcpy(self.row->call, hook->name, CALL_NAME);
  self.row->since_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static const char *kernel_asked_for(const struct call *call) {
  if (call->hook->step == FIND_KERNEL && call->library->api->kernel_name)
    return call->library->api->kernel_name(call);
  return (const char *)argument(call, call->hook->kernel_name);
}

// Whether a success makes up for an earlier failure in its step. Allocators retry with the same
// size or somewhat less, and a launch is made again with the same kernel.
static bool makes_up_for(const struct call *call, const struct failure_row *failure) {
  const struct handle *kernel = recall(argument(call, call->hook->subject));
  if (failure->api != call->library->api->api)
    return false;
  if (failure->step == ALLOCATE)
    return failure->size == NONE || argument(call, call->hook->size) >= failure->size / 2;
  if (failure->step == LOAD || failure->step == BUILD)
    return true;
  if (failure->step == FIND_KERNEL)
    return strncmp(kernel_asked_for(call), failure->kernel, KERNEL_NAME - 1) == 0;
  bool is_same_argument =
      !call->hook->ordinal || failure->ordinal == (uint32_t)argument(call, call->hook->ordinal);
  bool is_same_kernel = !kernel || strcmp(kernel->name, failure->kernel) == 0;
  return strcmp(failure->call, call->hook->name) == 0 &&
         (failure->step != LAUNCH || (is_same_kernel && is_same_argument));
}

static COLD void note_recovery(const struct call *call) {
  uint64_t *bits = &unrecovered[call->hook->step];
  for (uint64_t left = *bits; left; left &= left - 1) {
    struct failure_row *failure = &record->failures.rows[__builtin_ctzll(left)];
    if (makes_up_for(call, failure)) {
      failure->has_recovered = true;
      __atomic_fetch_and(bits, ~(left & -left), __ATOMIC_RELAXED);
    }
  }
}

static INLINE void note_launch(const struct call *call) {
  struct device_row *device = call->library->api->device_of_launch(call);
  if (device)
    __atomic_fetch_add(&device->launches, 1, __ATOMIC_RELAXED);
  struct handle *kernel = recall(argument(call, call->hook->subject));
  if (SELDOM(kernel != self.last_kernel || (kernel && !kernel->is_listed)))
    copy_text(self.row->last_kernel, KERNEL_NAME, kernel ? kernel->name : NULL);
  self.last_kernel = kernel, self.kernels_found_since_launch = 0;
  if (SELDOM(kernel && !kernel->is_listed) && kernel->name[0])
    kernel->is_listed = true, note_kernel(kernel->name);
  if (SELDOM(before_launch))
    for (uint64_t left = __atomic_exchange_n(&before_launch, 0, __ATOMIC_RELAXED); left;
         left &= left - 1) {
      struct failure_row *failure = &record->failures.rows[__builtin_ctzll(left)];
      // This kernel may be the one that is given a bad pointer.
      failure->has_launched_since = true;
      failure->has_waited_since &= failure != latest;
    }
}

// A thread that has found several kernels and launched none is going through a list of them.
static COLD void note_lookup(bool has_found) {
  if ((self.kernels_found_since_launch += has_found) > 1)
    for (uint64_t left = before_launch & unrecovered[FIND_KERNEL]; left; left &= left - 1)
      record->failures.rows[__builtin_ctzll(left)].is_amid_lookups = true;
}

static void note_wait(const struct call *call) {
  struct failure_row *failure = latest;
  if (failure && (!call->hook->blocking || (uint32_t)argument(call, call->hook->blocking)))
    failure->has_waited_since = true;
}

// A new program, module or kernel inherits what is known of the handle that it came from.
static COLD void note_handle(const struct call *call) {
  const struct hook *hook = call->hook;
  const word *made = hook->error ? &call->result : (const word *)argument(call, hook->made);
  if (!made)
    return;
  const struct handle *parent = recall(argument(call, hook->subject));
  struct handle from = parent ? *parent : (struct handle){0};
  const char *name = kernel_asked_for(call);
  struct handle *handle = remember(*made);
  handle->image = hook->image ? argument(call, hook->image) : from.image;
  handle->image_size = hook->image ? argument(call, hook->size) : from.image_size;
  copy_text(handle->name, KERNEL_NAME, name ? name : from.name);
}

static void note_success(struct call *call) {
  const struct hook *hook = call->hook;
  if (unrecovered[hook->step])
    note_recovery(call);
  if (hook->step == LOAD || hook->step == FIND_KERNEL)
    note_handle(call);
  if (hook->role == RUNS_KERNEL)
    note_launch(call);
  else if (hook->role == AWAITS_KERNELS)
    note_wait(call);
  else if (hook->role >= LISTS_DEVICES)
    call->library->api->succeeded(call);
}

static void note_mask(const struct api_table *api, struct failure_row *failure) {
  for (size_t i = 0; i < LENGTH(api->masks) && api->masks[i] && !failure->text[0]; i++)
    if (getenv(api->masks[i]))
      snprintf(failure->text, sizeof failure->text, "%s=%s", api->masks[i], getenv(api->masks[i]));
}

static void describe_failure(const struct call *call, struct failure_row *failure) {
  const struct hook *hook = call->hook;
  const struct handle *subject = recall(argument(call, hook->subject));
  failure->api = call->library->api->api, failure->step = hook->step, failure->pid = getpid();
  failure->order = __atomic_fetch_add(&record->failures_so_far, 1, __ATOMIC_RELAXED);
  failure->has_recovered = failure->has_launched_since = failure->has_waited_since = false;
  failure->wants_gpu = failure->is_amid_lookups = false;
  failure->is_host_memory = hook->role == PINS_HOST_MEMORY;
  memset(&failure->device, 0xff,
         offsetof(struct failure_row, call) - offsetof(struct failure_row, device));
  memset(failure->next_call, 0, sizeof *failure - offsetof(struct failure_row, next_call));

  if (hook->ordinal)
    failure->ordinal = (uint32_t)argument(call, hook->ordinal);
  if (hook->step == ALLOCATE && hook->size)
    failure->size = argument(call, hook->size);
  const char *kernel = kernel_asked_for(call);
  if (!kernel && hook->step == WAIT)
    kernel = self.row->last_kernel;
  copy_text(failure->kernel, KERNEL_NAME, kernel || !subject ? kernel : subject->name);
  if (hook->image)
    describe_image(argument(call, hook->image), argument(call, hook->size), failure);
  else if (subject && subject->image && hook->step != ALLOCATE)
    describe_image(subject->image, subject->image_size, failure);
  if (hook->step <= QUERY)
    note_mask(call->library->api, failure);
  if (call->library->api->explain)
    call->library->api->explain(call, failure);
}

// A try at an optional feature must not hide a real mistake that gives the same code.
static uint64_t variant_of(const struct call *call) {
  if (call->hook->step == BUILD)
    return failed_builds++;
  const struct handle *subject = recall(argument(call, call->hook->subject));
  const char *name = call->hook->step == FIND_KERNEL         ? kernel_asked_for(call)
                     : call->hook->step == LAUNCH && subject ? subject->name
                                                             : NULL;
  uint64_t hash = 0;
  while (name && *name)
    hash = hash * 31 + *name++;
  return hash;
}

// A row keeps the details of the first failure that the program did not get past. Of an allocator
// that backs off, it keeps the last.
static COLD void note_failure(const struct call *call) {
  bool is_new = false;
  struct failure_row *failure = failure_row(call->hook->name, call->code, variant_of(call), &is_new);
  if (!failure)
    return;
  __atomic_fetch_add(&failure->count, 1, __ATOMIC_RELAXED);
  uint64_t bit = 1ull << (failure - record->failures.rows), *bits = &unrecovered[call->hook->step];
  bool is_past =
      failure->has_recovered || (failure->has_launched_since && failure->step == FIND_KERNEL);
  latest = NULL;
  if (!is_new && !is_past && !(failure->step == ALLOCATE && *bits & bit))
    return;
  describe_failure(call, failure);
  self.last_failure = latest = failure;
  __atomic_fetch_or(bits, bit, __ATOMIC_RELAXED);
  __atomic_fetch_or(&before_launch, bit, __ATOMIC_RELAXED);
}

void note_unwatched_failure(const struct call *call) {
  if (self.inside != call->library->api)
    note_failure(call);
}

static word call_through(word function, const word *a) {
  typedef word any(word, word, word, word, word, word, word, word, word, word, word, word, word,
                   word);
  return ((any *)function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11],
                           a[12], a[13]);
}

static __attribute__((noinline)) word watch_any(const struct wrapped *wrapped, word *arguments) {
  const struct hook *hook = wrapped->hook;
  const struct api_table *outer = self.inside;
  if (outer == wrapped->library->api)
    return call_through(wrapped->function, arguments);
  struct call call = {.hook = hook, .library = wrapped->library, .arguments = arguments};
  self.inside = call.library->api;
  // The result code is wanted even where the program does not ask for it.
  int32_t code = 0;
  if (hook->error && !argument(&call, hook->error))
    arguments[hook->error - 1] = (word)&code;

  // Looking a function up is no work on a device, and may rightly fail.
  bool is_work = hook->role != GIVES_FUNCTION;
  if (is_work)
    begin(hook);
  call.result = call_through(wrapped->function, arguments);
  int error = errno;
  // A link that fails still gives a program, for its log.
  if (hook->error)
    call.code = call.result && hook->step != BUILD ? 0 : *(int32_t *)argument(&call, hook->error);
  else if (!hook->fails_with_null)
    call.code = call.result;
  if (!call.code && (call.result || !hook->fails_with_null))
    note_success(&call);
  else if (is_work && !(call.code && call.code == hook->unfinished))
    note_failure(&call);
  if (hook->step == FIND_KERNEL)
    note_lookup(!call.code);
  if (is_work && self.row)
    self.row->since_ms = 0;
  self.inside = outer;
  errno = error;
  return call.result;
}

// Launches come by the million, so the usual one leaves out the steps that it cannot need.
word intercept(const struct wrapped *wrapped, word *arguments) {
  if (SELDOM(wrapped->hook->role != RUNS_KERNEL || self.inside || unrecovered[LAUNCH]))
    return watch_any(wrapped, arguments);
  self.inside = wrapped->library->api;
  begin(wrapped->hook);
  word result = call_through(wrapped->function, arguments);
  // The driver has forked, and this is the child.
  if (SELDOM(!self.row))
    return result;
  int error = *self.error;
  struct call call = {wrapped->hook, wrapped->library, arguments, result, .code = result};
  if (SELDOM(call.code))
    note_failure(&call);
  else
    note_launch(&call);
  self.row->since_ms = 0;
  self.inside = NULL;
  *self.error = error;
  return result;
}
