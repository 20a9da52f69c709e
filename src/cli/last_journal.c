#include "cli/last_journal.h"

#include "build/work_folder.h"
#include "os/folder.h"
#include "run/history.h"

const char *last_journal_find(const Invocation *invocation, bool *is_build, Error *error)
{
    const char *folder = folder_current(invocation->arena);
    if (!folder) {
        error_set(error, "the current folder no longer exists");
        return NULL;
    }
    const char *of_run = history_journal(invocation->arena, invocation->settings.cache, folder);
    FileInfo build = file_info(WORK_JOURNAL), run = file_info(of_run);
    *is_build = build.type == FILE_REGULAR && build.stamp.modified_ns >= run.stamp.modified_ns;
    if (*is_build || run.type == FILE_REGULAR)
        return *is_build ? WORK_JOURNAL : of_run;
    error_set(error, "no build or run is on record in %s", folder);
    error_hint(error, "use \"archway build\" or \"archway run\" here first, or name the folder "
                      "with -C");
    return NULL;
}
