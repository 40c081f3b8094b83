// Calls a driver from the very end of a small stack, with more arguments than registers hold, and
// counts the calls whose result and errno came back right. With -DDRIVER it is that driver.
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef DRIVER
int cuLaunchKernel(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                   long k) {
  long arguments[] = {a, b, c, d, e, f, g, h, i, j, k};
  for (int at = 1; at < 11; at++)
    if (arguments[at] != at)
      return -1;
  errno = EDOM;
  return a;
}

int cuCtxSynchronize(void) { return 0; }

// The recorder asks this after each launch.
int cuCtxGetDevice(int *device) { return errno = EINVAL; }
#else
int cuLaunchKernel(long, long, long, long, long, long, long, long, long, long, long);
int cuCtxSynchronize(void);

static long code, right;

static void launch(void) {
  right += cuLaunchKernel(code, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10) == code && errno == EDOM;
}

static void wait_for_kernels(void) { right += !cuCtxSynchronize(); }

static void run_on(stack_t stack, void (*function)(void)) {
  ucontext_t caller, fibre;
  getcontext(&fibre);
  fibre.uc_link = &caller, fibre.uc_stack = stack;
  makecontext(&fibre, function, 0);
  swapcontext(&caller, &fibre);
}

int main(void) {
  enum { SIZE = 1 << 16 };
  char *stack = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(stack + SIZE, SIZE, PROT_NONE);
  for (int call = 0; call < 48; call++) {
    // The stacks end just before the unreadable page, or just inside a readable one.
    size_t size = (call % 2 ? SIZE : SIZE / 2 + 64) - call / 6 * 16;
    code = call % 3 == 2;
    run_on((stack_t){.ss_sp = stack, .ss_size = size}, launch);
    run_on((stack_t){.ss_sp = stack, .ss_size = size}, wait_for_kernels);
  }
  printf("%ld\n", right);
}
#endif
