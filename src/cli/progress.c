#include "cli/progress.h"

#include "base/path.h"
#include "base/units.h"
#include "os/terminal.h"

void progress_skipped(void *context, const VariantPlan *variant)
{
    (void)context;
    terminal_say("skipping %s: %s", variant->variant->name, variant->skip_reason);
}

static void describe(Buffer *line, const Step *step)
{
    const char *unit = step->identity.unit;
    // A link's unit is its output, deep in the work folder.
    if (unit && str_starts(unit, ".archway/"))
        unit = path_name(unit);
    if (step->variant)
        buffer_format(line, "%s: ", step->variant);
    buffer_format(line, "%s %s", step->identity.kind, unit ? unit : "");
    if (step->identity.arch)
        buffer_format(line, " (%s)", step->identity.arch);
}

static void add_whole_lines(Buffer *text, const Buffer *printed)
{
    buffer_add_bytes(text, buffer_bytes(printed));
    if (printed->size && printed->data[printed->size - 1] != '\n')
        buffer_add_char(text, '\n');
}

static void print_step(const Progress *progress, const Step *step, const Tally *tally)
{
    bool failed = step->outcome == OUTCOME_FAILED;
    if (progress->interactive && !failed && !step->result.output.size &&
        !step->result.messages.size)
        return;

    Buffer text = {0};
    buffer_format(&text, "[%zu/%zu] ", tally->done, tally->total);
    describe(&text, step);
    buffer_add_text(&text, failed                         ? " FAILED\n"
                           : step->outcome == OUTCOME_HIT ? " (cached)\n"
                                                          : "\n");
    add_whole_lines(&text, &step->result.output);
    add_whole_lines(&text, &step->result.messages);
    terminal_write_message(buffer_bytes(&text));
    buffer_free(&text);
}

void progress_finished(void *context, const Step *step, StrList command, const Tally *tally)
{
    Progress *progress = context;
    if (step->outcome == OUTCOME_FRESH || step->outcome == OUTCOME_CANCELLED)
        return;
    if (progress->dry_run && step->outcome != OUTCOME_FAILED) {
        if (command.count)
            VEC_PUSH(progress->arena, &progress->commands, command);
        return;
    }
    print_step(progress, step, tally);
    if (step->note && !map_get(&progress->notes, step->note)) {
        map_add(progress->arena, &progress->notes, str_copy(progress->arena, step->note));
        terminal_say("%s", step->note);
    }
}

// A line that wraps can't be redrawn. Bytes are counted, which never comes out too wide.
static void fit_to_terminal(Buffer *line)
{
    size_t room = terminal_columns() > 1 ? terminal_columns() - 1 : 1;
    if (line->size <= room)
        return;
    while (room > 0 && ((unsigned char)line->data[room] & 0xC0) == 0x80)
        room--;
    line->size = room;
    line->data[room] = '\0';
}

void progress_update(void *context, const EngineProgress *state)
{
    (void)context;
    Arena arena = {0};
    Buffer line = {0};
    buffer_format(&line, "[%zu/%zu] %zu running", state->done, state->total, state->running);
    double seconds = state->seconds_left < 1 ? 1 : state->seconds_left;
    if (seconds < 60)
        buffer_format(&line, ", about %.0f s left", seconds);
    else
        buffer_format(&line, ", about %s left", duration_text(&arena, seconds));
    if (state->latest) {
        buffer_add_text(&line, "  ");
        describe(&line, state->latest);
    }
    fit_to_terminal(&line);
    terminal_show_status(buffer_text(&line));
    buffer_free(&line);
    arena_free(&arena);
}
