// From options and an index to a ranking, a status and a message.
#pragma once

#include "select/archway_select.h"
#include "select/verdict.h"

struct ArchwaySelection {
    Pool pool;
    int status;
    const char *message;
    const char *folder; // of the index, absolute; NULL if its content was given
    Machine machine;
    const char *description;
    Verdict *ranking;
    size_t count;
    const char **paths; // for each line of the chosen variant: a file's whole path, or NULL
};

// With no `folder`, the index is `content`. `given` are the options.
void choice_make(ArchwaySelection *selection, const char *folder, const char *content, size_t size,
                 const char *const *given);
