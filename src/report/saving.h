// Puts a form of the report into the file that the user named.
#pragma once

#include "report/timeline.h"

// Gzipped if the name ends in ".gz". Refuses a file that the timeline was read from.
bool saving_write(const Timeline *timeline, const char *path, Bytes content, Error *error);
