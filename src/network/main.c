// archway-network: all of Archway's network code, so that the launcher needn't load any. Archway
// starts it with a listening socket for its standard input, and it reads the settings itself.
#include "network/cache.h"
#include "network/executor.h"
#include "network/loop.h"
#include "network/server.h"
#include "network/trouble.h"
#include "os/terminal.h"
#include "settings/settings.h"

static Settings settings;

static void owner_left(Request *request)
{
    request_reply(request, false, bytes_of(""));
    loop_stop();
}

static void handle(Request *request)
{
    switch (request->kind) {
    case MESSAGE_LOOK_UP:
    case MESSAGE_FETCH:
    case MESSAGE_COSTS:
    case MESSAGE_UPLOAD:
        cache_handle(request);
        break;
    case MESSAGE_RESERVE:
    case MESSAGE_EXECUTE:
    case MESSAGE_BLAME:
        executor_handle(request);
        break;
    case MESSAGE_FINISH: // its answer is that the channel closes
        request->abandoned = owner_left;
        cache_finish(loop_stop);
        break;
    default:
        request_reply(request, false, bytes_of(""));
    }
}

int main(int argc, char **argv)
{
    if (argc != 2 || !str_starts(argv[1], "--serve")) {
        terminal_say(HELPER_NAME " is started by archway, and has no use by itself");
        return 2;
    }
    Arena arena = {0};
    Error error = {.message = "libcurl can't start"};
    bool ready = settings_load(&arena, &settings, &error) && loop_open();
    if (ready) {
        if (str_equal(argv[1], "--serve-launcher"))
            trouble_share();
        cache_open(&settings);
        executor_open(&settings);
        server_open(0, handle);
        loop_run();
        cache_close();
        server_close();
        executor_close();
        loop_close();
    } else {
        terminal_say("working without the network: %s", error.message);
    }
    arena_free(&arena);
    return ready ? 0 : 1;
}
