// Does one thing on the stand-in CUDA driver for each letter of its argument: finds a kernel (f),
// asks for one that has no code for the GPU (x), launches the last one found (l) or fails (!).
#include <stdio.h>
#include <stdlib.h>

int cuInit(), cuDevicePrimaryCtxRetain(), cuCtxSetCurrent(), cuModuleGetFunction(), cuMemAlloc_v2(),
    cuLaunchKernel();

int main(int argc, char **argv) {
  void *context, *kernel = NULL, *refused, *memory, *arguments[] = {&memory};
  cuInit(0), cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context);
  cuMemAlloc_v2(&memory, 1024ul);
  for (const char *step = argv[1]; *step; step++) {
    char name[16];
    snprintf(name, sizeof name, "kernel_%d", (int)(step - argv[1]));
    setenv("STANDIN_CUDA", *step == 'x' ? "cuModuleGetFunction=209" : "", 1);
    if (*step == 'f')
      cuModuleGetFunction(&kernel, "", "probe");
    else if (*step == 'x')
      cuModuleGetFunction(&refused, "", name);
    else if (*step == 'l')
      cuLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, NULL, arguments, NULL);
    else
      return 1;
  }
}
