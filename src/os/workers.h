// Threads that run jobs in the order given. Only the thread that started them may call these.
#pragma once

#include <stdbool.h>

// Put it first in a struct that holds the job's data.
typedef struct WorkerJob {
    void (*run)(struct WorkerJob *job);
    struct WorkerJob *next;
    bool done;
} WorkerJob;

typedef struct Workers Workers;

// With one thread, or none to be had, jobs run as they are added.
Workers *workers_start(unsigned threads);
unsigned workers_count(const Workers *workers);
void workers_add(Workers *workers, WorkerJob *job);
void workers_wait(Workers *workers, WorkerJob *job);
// Finishes the jobs that are left.
void workers_stop(Workers *workers);
