// What builds leave behind: the cache's files, journals, and other tools' logs.
#include "engine/state.h"
#include "format/checksum.h"
#include "format/compress.h"
#include "harness.h"
#include "os/folder.h"
#include "remote/action.h"
#include "remote/entry.h"
#include "remote/message.h"
#include "report/cmake_profile.h"
#include "report/explain.h"
#include "report/forms.h"
#include "report/ninja_log.h"
#include "store/cost_table.h"
#include "store/counters.h"
#include "store/store.h"

// No fuzzer guesses a checksum, so these add what guards the input.
static void read_results(Bytes input)
{
    Buffer content = {0}, frame = {0}, file = {0};
    wire_put_digest(&content, (Digest){0});
    buffer_add_bytes(&content, input);
    compress_append(&frame, buffer_bytes(&content), 1);
    wire_put_bytes(&file, buffer_bytes(&frame));
    store_results_are_sound((Digest){0}, buffer_bytes(&file));
    buffer_free(&content);
    buffer_free(&frame);
    buffer_free(&file);
}

static void read_state(Arena *arena, Bytes input)
{
    Buffer content = {0}, frame = {0};
    wire_put_text(&content, STATE_HEADER);
    wire_put_text(&content, folder_current(arena));
    buffer_add_bytes(&content, input);
    compress_append(&frame, buffer_bytes(&content), 1);
    state_free(state_load(harness_file("state", buffer_bytes(&frame))));
    buffer_free(&content);
    buffer_free(&frame);
}

static void read_costs(Arena *arena, Bytes input)
{
    Buffer content = {0};
    buffer_add_bytes(&content, input);
    checksum_seal(&content);
    cost_table_load(arena, &(CostTable){.path = harness_file("costs", buffer_bytes(&content))});
    buffer_free(&content);
}

static void fuzz_cache(Arena *arena, Bytes input)
{
    read_results(input);
    read_state(arena, input);
    read_costs(arena, input);
    harness_file("counters", input);
    counters_load(arena, ".");
}

static void fuzz_remote(Arena *arena, Bytes input)
{
    Buffer sealed = {0}, written = {0};
    Entry entry;
    buffer_add_bytes(&sealed, input);
    checksum_seal(&sealed);
    if (entry_read(arena, buffer_bytes(&sealed), &entry)) {
        entry_write(&written, &entry);
        REQUIRE(entry_read(arena, buffer_bytes(&written), &(Entry){0}));
    }
    buffer_free(&sealed);
    buffer_free(&written);
    action_read(arena, input, &(Action){0});
    action_outcome_read(arena, input, &(ActionOutcome){0});
    for (Message message; message_read(&input, &message);)
        entry_read_result(arena, &(WireReader){.rest = message.payload});
}

static void fuzz_journal(Arena *arena, Bytes input)
{
    const char *path = harness_file("journal", input);
    Buffer out = {0};
    Error error;
    Timeline timeline = {0};
    if (timeline_read_journal(arena, path, &timeline, &error)) {
        Findings findings;
        timeline.title = timeline.title ? timeline.title : "the folder's name";
        findings_make(timeline, (StrList){0}, &findings);
        form_markdown(&findings, 10, &out);
        form_trace(&findings, &out);
        json_add_line(&out, form_json(&findings, 10));
    }
    Explanation explanation = {.is_build = true, .folder = "/scratch"};
    if (explain_journal(arena, path, &explanation, &error)) {
        explain_text(arena, &explanation, true, &out);
        explain_json(arena, &explanation, &out);
    }
    buffer_free(&out);
}

static void fuzz_logs(Arena *arena, Bytes input)
{
    ninja_log_parse(arena, input, &(NinjaRuns){0});
    cmake_profile_parse(arena, input, &(CmakeCalls){0});
}

const Harness RECORD_HARNESSES[] = {
    {"cache", fuzz_cache},
    {"remote", fuzz_remote},
    {"journal", fuzz_journal},
    {"logs", fuzz_logs},
    {0},
};
