#include "os/workers.h"

#include "base/arena.h"

#include <pthread.h>
#include <stdlib.h>

struct Workers {
    pthread_mutex_t lock;
    pthread_cond_t added, finished;
    WorkerJob *first, *last;
    bool stopping;
    unsigned count;
    pthread_t threads[];
};

static void *work(void *context)
{
    Workers *workers = context;
    pthread_mutex_lock(&workers->lock);
    while (workers->first || !workers->stopping) {
        WorkerJob *job = workers->first;
        if (!job) {
            pthread_cond_wait(&workers->added, &workers->lock);
            continue;
        }
        workers->first = job->next;
        pthread_mutex_unlock(&workers->lock);
        job->run(job);
        pthread_mutex_lock(&workers->lock);
        job->done = true;
        pthread_cond_signal(&workers->finished);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

Workers *workers_start(unsigned threads)
{
    Workers *workers = heap_alloc(sizeof *workers + threads * sizeof(pthread_t));
    *workers = (Workers){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .added = PTHREAD_COND_INITIALIZER,
                         .finished = PTHREAD_COND_INITIALIZER};
    while (threads > 1 && workers->count < threads &&
           pthread_create(&workers->threads[workers->count], NULL, work, workers) == 0)
        workers->count++;
    return workers;
}

unsigned workers_count(const Workers *workers)
{
    return workers->count ? workers->count : 1;
}

void workers_add(Workers *workers, WorkerJob *job)
{
    job->next = NULL;
    job->done = !workers->count;
    if (job->done) {
        job->run(job);
        return;
    }
    pthread_mutex_lock(&workers->lock);
    if (workers->first)
        workers->last->next = job;
    else
        workers->first = job;
    workers->last = job;
    pthread_cond_signal(&workers->added);
    pthread_mutex_unlock(&workers->lock);
}

void workers_wait(Workers *workers, WorkerJob *job)
{
    pthread_mutex_lock(&workers->lock);
    while (!job->done)
        pthread_cond_wait(&workers->finished, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
}

void workers_stop(Workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->added);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->count; i++)
        pthread_join(workers->threads[i], NULL);
    free(workers);
}
