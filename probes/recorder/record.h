// The record: tables of fixed size in memory that all of a program's processes share, and that
// sycl-doctor reads when they are gone. src/observe/record/tables.rs follows this layout.
//
// Fields are 64-bit numbers or text in multiples of 8 bytes, so there is no padding. A row counts
// once its `is_ready` is set. A table's `count` goes on rising when the table is full.
#pragma once
#include <stdint.h>

// Where the record begins in the file that holds this library.
#define RECORD_OFFSET (1L << 20)

enum api { OPENCL, LEVEL_ZERO, CUDA, CUDA_RUNTIME, HIP };
enum step { INITIALIZE, QUERY, CONTEXT, LOAD, BUILD, FIND_KERNEL, ALLOCATE, LAUNCH, WAIT, STEPS };
enum device_type { ACCELERATOR, CPU, GPU };

#define CALL_NAME 48
#define KERNEL_NAME 256
#define NONE UINT64_MAX

struct library_row {
  uint64_t is_ready;
  char path[504];
};

// One device, as one rank sees it through one API.
struct device_row {
  uint64_t is_ready, launches;
  uint64_t api, rank, type, memory, largest_allocation, largest_group;
  char name[96], id[48], arch[48];
};

struct kernel_row {
  uint64_t is_ready;
  char name[KERNEL_NAME];
};

struct image_row {
  char format[16], arch[48];
};

// All the failures of one function with one code, and the details of one of them. The first few
// kernels or builds that fail so have a row each, which `variant` tells apart.
struct failure_row {
  uint64_t is_ready, count, variant;
  uint64_t api, step, code, pid, order;
  uint64_t has_recovered, has_launched_since, has_waited_since, is_amid_lookups;
  uint64_t is_host_memory, wants_gpu;
  // NONE where unknown. `device` is a position in `devices`.
  uint64_t device, ordinal, size, free_memory, largest_group, items[3], group[3];
  char call[CALL_NAME], next_call[CALL_NAME], kernel[KERNEL_NAME];
  struct image_row images[16];
  // The program's kernels, a build log, or the variable that masks devices, by step.
  char text[4096];
};

// The call that a thread is in, if `since_ms` is not 0.
struct thread_row {
  uint64_t since_ms, pid;
  char call[CALL_NAME], last_kernel[KERNEL_NAME];
};

#define TABLE(row, capacity)                                                                       \
  struct {                                                                                         \
    uint64_t count;                                                                                \
    struct row rows[capacity];                                                                     \
  }

struct record {
  uint64_t processes, failures_so_far, lacked_wrappers;
  // A launcher beyond which the recorder did not follow.
  char launcher[32];
  TABLE(library_row, 96) libraries;
  TABLE(device_row, 1024) devices;
  TABLE(kernel_row, 16) kernels;
  TABLE(failure_row, 64) failures;
  // Placed by thread id, so `count` is only how many threads have made a call.
  TABLE(thread_row, 1021) threads;
};
