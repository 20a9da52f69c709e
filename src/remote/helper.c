#include "remote/helper.h"

#include "os/channel.h"
#include "os/clock.h"
#include "os/env.h"
#include "os/process.h"
#include "os/runtime.h"
#include "os/terminal.h"
#include "remote/message.h"

#include <inttypes.h>
#include <stdio.h>

static const double FINISH_PATIENCE = 20;

// This process's own helper.
static struct {
    bool for_launcher, tried, running;
    Process process;
    char name[96];
} own;

// The start of the name of a helper that serves these settings.
static const char *name_prefix(Arena *arena, const Settings *settings)
{
    const char *served =
        str_format(arena, "%s\n%s\n%s\n%d", settings->cache,
                   settings->remote_cache ? settings->remote_cache : "",
                   settings->remote_exec ? settings->remote_exec : "", settings->remote_read_only);
    // A name can be read by anyone, so it holds too little of the digest to test a password on.
    return str_format(arena, "archway-" MESSAGE_FORMAT "-%.6s-",
                      digest_text(digest_of(bytes_of(served))).hex);
}

// The socket listens before the helper starts, so nobody has to wait for that.
static bool start(Arena *arena, const Settings *settings, Error *error)
{
    const char *program = env_find_companion(arena, HELPER_NAME, error);
    if (!program)
        return false;
    snprintf(own.name, sizeof own.name, "%s%016" PRIx64, name_prefix(arena, settings),
             runtime_unique_number());
    Command command = {.shares_output = true, .input = channel_listen(own.name)};
    if (command.input < 0)
        return error_system(error, "can't make a socket");
    STRLIST_ADD(arena, &command.arguments, program,
                own.for_launcher ? "--serve-launcher" : "--serve");
    STRLIST_ADD(arena, &command.environment, str_concat(arena, "ARCHWAY_CACHE=", settings->cache));
    own.running = process_start(&own.process, &command, error);
    channel_close(command.input);
    return own.running;
}

static int connect_by_name(Arena *arena, const Settings *settings, const char **name)
{
    if (settings->disabled || (!settings->remote_cache && !settings->remote_exec))
        return -1;
    *name = env_get(HELPER_VARIABLE);
    bool inherited = *name && str_starts(*name, name_prefix(arena, settings));
    int channel = inherited ? channel_connect(*name) : -1;
    if (channel >= 0)
        return channel;
    Error error;
    if (!own.tried && !start(arena, settings, &error))
        terminal_say("working without the network: %s", error.message);
    own.tried = true;
    *name = own.name;
    return own.running ? channel_connect(own.name) : -1;
}

void helper_act_as_launcher(void)
{
    own.for_launcher = true;
}

int helper_connect(const Settings *settings)
{
    Arena arena = {0};
    const char *name = NULL;
    int channel = connect_by_name(&arena, settings, &name);
    arena_free(&arena);
    return channel;
}

void helper_share(Arena *arena, const Settings *settings, StrList *environment)
{
    const char *name = NULL;
    int channel = connect_by_name(arena, settings, &name);
    if (channel >= 0)
        strlist_push(arena, environment, str_concat(arena, HELPER_VARIABLE "=", name));
    channel_close(channel);
}

// It closes the channel when it has finished, and says every second until then that it is alive.
static void await_uploads(int channel)
{
    Buffer bytes = {0};
    message_write(&bytes, (Message){.kind = MESSAGE_FINISH});
    bool open = channel_send(channel, buffer_bytes(&bytes), FINISH_PATIENCE);
    for (double heard = clock_seconds(); open && !process_stop_signal();) {
        channel_wait(channel, 1);
        buffer_clear(&bytes);
        open = channel_receive(channel, &bytes);
        heard = bytes.size ? clock_seconds() : heard;
        open = open && clock_seconds() < heard + FINISH_PATIENCE;
    }
    buffer_free(&bytes);
}

void helper_finish(void)
{
    if (!own.running)
        return;
    int channel = process_stop_signal() ? -1 : channel_connect(own.name);
    if (channel >= 0)
        await_uploads(channel);
    channel_close(channel);
    ProcessResult result;
    process_kill(&own.process, &result);
    process_result_free(&result);
    own.running = false;
}
