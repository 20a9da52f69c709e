#include "report/outside.h"

#include "base/path.h"
#include "os/folder.h"
#include "report/cmake_profile.h"
#include "report/ninja_log.h"
#include "report/ranking.h"

#include <math.h>
#include <string.h>

static const uint64_t LARGEST_RECORD = UINT64_C(1) << 30;
// By how much two clocks may disagree.
static const double SKEW_SECONDS = 0.1;

void outside_find_ninja(Arena *arena, const char *folder, unsigned depth, StrList *found)
{
    if (file_is_regular(path_join(arena, folder, NINJA_LOG_NAME))) {
        strlist_push(arena, found, folder);
        return;
    }
    FolderEntries entries = {0};
    if (depth)
        folder_list(arena, folder, &entries, NULL);
    for (size_t i = 0; i < entries.count; i++)
        if (entries.items[i].type == FILE_FOLDER && entries.items[i].name[0] != '.')
            outside_find_ninja(arena, path_join(arena, folder, entries.items[i].name), depth - 1,
                               found);
}

const char *outside_newest_ninja(Arena *arena, const char *folder)
{
    StrList found = {0};
    outside_find_ninja(arena, folder, OUTSIDE_DEPTH, &found);
    const char *newest = NULL;
    int64_t latest = INT64_MIN;
    for (size_t i = 0; i < found.count; i++) {
        FileInfo log = file_info(path_join(arena, found.items[i], NINJA_LOG_NAME));
        if (log.stamp.modified_ns > latest) {
            latest = log.stamp.modified_ns;
            newest = path_normalise(arena, found.items[i]);
        }
    }
    return newest;
}

static bool read_record(const char *path, Buffer *text, Error *error)
{
    if (file_info(path).stamp.size > LARGEST_RECORD)
        return error_set(error, "%s has over 1 GB, which is more than a report reads", path);
    return file_read(path, text, error);
}

static bool read_runs(Timeline *timeline, const char *folder, NinjaRuns *runs, Error *error)
{
    Arena *arena = timeline->arena;
    const char *path = path_join(arena, folder, NINJA_LOG_NAME);
    if (!timeline_add_record(timeline, path))
        return true;
    Buffer text = {0};
    bool valid = read_record(path, &text, error);
    if (valid && !ninja_log_parse(arena, buffer_bytes(&text), runs)) {
        error_set(error, "%s isn't a Ninja log of version 5, 6 or 7", path);
        valid = error_hint(error, "Ninja 1.10 to 1.13 write those");
    }
    buffer_free(&text);
    return valid;
}

// The log doesn't name rules.
static const char *kind_of_output(const char *output)
{
    static const char *const OBJECTS[] = {".o", ".obj", ".gch", ".pch", ".cubin", ".ptx", NULL};
    static const char *const LIBRARIES[] = {".so", ".a", ".dll", ".lib", ".exe", ".dylib", NULL};
    const char *extension = path_extension(output);
    if (str_among(extension, OBJECTS))
        return "compile";
    return str_among(extension, LIBRARIES) || strstr(path_name(output), ".so.") ? "link" : "build";
}

static void add_run(Timeline *timeline, const NinjaRun *run, SpanRole role, double offset)
{
    for (size_t i = 0; i < run->commands.count; i++) {
        const NinjaCommand *command = &run->commands.items[i];
        timeline_add(timeline, role, kind_of_output(command->output), command->output,
                     offset + command->start, offset + command->end);
    }
}

static bool merge_own_profile(Timeline *timeline, const char *folder, bool always, Error *error)
{
    const char *path = path_join(timeline->arena, folder, CMAKE_PROFILE_NAME);
    return !file_is_regular(path) || outside_merge_profile(timeline, path, always, error);
}

bool outside_read_ninja(Arena *arena, const char *folder, Timeline *timeline, Error *error)
{
    *timeline = (Timeline){.arena = arena, .origin = "ninja", .title = folder};
    if (str_equal(folder, "."))
        timeline->title = NULL;
    NinjaRuns runs = {0};
    if (!read_runs(timeline, folder, &runs, error))
        return false;
    if (!runs.count) {
        error_set(error, "the Ninja log in %s has no commands", folder);
        return error_hint(error, "run ninja there first");
    }
    timeline->time = runs.items[0].time;
    add_run(timeline, &runs.items[0], ROLE_COMMAND, 0);
    for (size_t i = 0; i < timeline->spans.count; i++)
        timeline->wall_seconds = larger(timeline->wall_seconds, timeline->spans.items[i].end);
    return merge_own_profile(timeline, folder, true, error);
}

bool outside_merge_ninja(Timeline *timeline, const char *folder, Error *error)
{
    NinjaRuns runs = {0};
    if (!read_runs(timeline, folder, &runs, error))
        return false;
    for (size_t i = 0; timeline->time && i < runs.count; i++) {
        double offset = runs.items[i].time - timeline->time;
        // A run's date can be early by as much as a command lasts.
        if (offset + runs.items[i].commands.items[0].end > 0 && offset < timeline->wall_seconds)
            add_run(timeline, &runs.items[i], ROLE_NINJA, larger(offset, 0));
    }
    return merge_own_profile(timeline, folder, false, error);
}

// Profiles that overlap, as those of two variants do, get lanes apart.
static uint32_t first_free_lane(const Timeline *timeline, double start, double end)
{
    uint32_t lane = 0;
    for (size_t i = 0; i < timeline->spans.count; i++) {
        const Span *span = &timeline->spans.items[i];
        if (span->role == ROLE_CONFIGURE && span->start < end && span->end > start &&
            span->lane >= lane)
            lane = span->lane + 1;
    }
    return lane;
}

static void add_calls(Timeline *timeline, CmakeCalls calls, double written, bool always)
{
    double first = INFINITY, last = 0;
    for (size_t i = 0; i < calls.count; i++) {
        first = smaller(first, calls.items[i].start);
        last = larger(last, calls.items[i].end);
    }
    // CMake reads the clock that the journal does, which starts again with the machine.
    double offset = first - timeline->clock;
    bool during = timeline->has_usage && offset > 0 && offset < timeline->wall_seconds &&
                  written > timeline->time - SKEW_SECONDS;
    if (!during && !always)
        return;
    double origin = during ? timeline->clock : last;
    uint32_t lane = first_free_lane(timeline, first - origin, last - origin);
    for (size_t i = 0; i < calls.count; i++) {
        const CmakeCall *call = &calls.items[i];
        Span *span = timeline_add(timeline, ROLE_CONFIGURE, call->name, call->arguments,
                                  call->start - origin, call->end - origin);
        span->event.note = call->location;
        span->lane = lane + call->depth;
    }
}

bool outside_merge_profile(Timeline *timeline, const char *path, bool always, Error *error)
{
    if (!timeline_add_record(timeline, path))
        return true;
    double written = (double)file_info(path).stamp.modified_ns / 1e9;
    if (!always && written < timeline->time - SKEW_SECONDS)
        return true;
    Buffer text = {0};
    CmakeCalls calls = {0};
    bool valid = read_record(path, &text, error);
    if (valid && !cmake_profile_parse(timeline->arena, buffer_bytes(&text), &calls)) {
        error_set(error, "%s isn't a profile of CMake's", path);
        valid = error_hint(error, "cmake --profiling-format=google-trace --profiling-output=FILE "
                                  "writes one");
    }
    buffer_free(&text);
    if (calls.count)
        add_calls(timeline, calls, written, always);
    return valid;
}
