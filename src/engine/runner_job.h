// One submitted step through its attempts: what it asks for, what is learned, what the user is
// told.
#pragma once

#include "budget/budget.h"
#include "engine/step.h"

typedef struct Job {
    Ticket ticket; // first, so that a ticket is its job
    Step *step;
    Process process;
    uint64_t peak;         // the most memory that it is known to take
    uint64_t memory_kills; // limits_memory_kills at its start, if its messages go past us
    unsigned failures;     // attempts that were killed or couldn't allocate
    bool shares_output;    // this attempt does
    bool timed_out;        // an attempt reached the time limit
    bool named_as_slow, named_as_large;
} Job;

// What all jobs of a process share.
typedef struct Workshop {
    Budget *budget;
    Costs *costs;
    double time_limit;
    const char *scratch; // or NULL
    bool explained_stop;
} Workshop;

Need job_need(const Workshop *shop, const Step *step);
// Warns, once, when the step is known to need more than the whole budget.
void job_check_size(const Workshop *shop, Job *job);
// Names a step that runs far longer than it should. Returns when next to call this, or to end the
// step for its time limit; that is not after `now` once the limit is reached.
double job_check_time(const Workshop *shop, Job *job, double now);

// Each takes the result of an attempt. Where the step should run again, they change `need` and
// return true. Otherwise `result` is final, and says why it failed if the command couldn't.
bool job_ended(const Workshop *shop, Job *job, ProcessResult *result, Need *need);
bool job_stopped(Workshop *shop, Job *job, const ProcessResult *result, Need *need);
bool job_timed_out(const Workshop *shop, Job *job, ProcessResult *result);
