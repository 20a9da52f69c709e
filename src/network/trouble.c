#include "network/trouble.h"

#include "format/wire.h"
#include "network/access.h"
#include "os/clock.h"
#include "os/runtime.h"

static const int64_t REMEMBERED_NS = INT64_C(300) * 1000000000;
static const double LOCK_SECONDS = 0.5;

// An address's file holds the time of each, or 0.
typedef enum Mark {
    MARK_WARNED,
    MARK_DOWN,
    MARK_COUNT
} Mark;

typedef enum Change {
    CHANGE_NOTHING,
    CHANGE_SET,
    CHANGE_CLEAR
} Change;

static bool shared;
static Arena memory;
static StrList warned;

void trouble_share(void)
{
    shared = true;
}

// Returns whether the mark was set.
static bool visit(const char *address, Mark mark, Change change)
{
    const char *folder = shared ? runtime_folder(&memory, NULL) : NULL;
    if (!folder)
        return false;
    DigestText name = digest_text(digest_of(bytes_of(address)));
    SharedFile file;
    if (!shared_file_open(&file, str_format(&memory, "%s/server-%.16s", folder, name.hex),
                          LOCK_SECONDS))
        return false;
    Buffer old = {0};
    Buffer changed = {0};
    shared_file_read(&file, MARK_COUNT * sizeof(uint64_t), &old);
    WireReader reader = {.rest = buffer_bytes(&old)};
    uint64_t now = (uint64_t)clock_wall_ns();
    bool was_set = false;
    for (Mark each = 0; each < MARK_COUNT; each++) {
        uint64_t time = wire_u64(&reader);
        if (each == mark) {
            was_set = now - time < (uint64_t)REMEMBERED_NS;
            time = change == CHANGE_SET ? now : 0;
        }
        wire_put_u64(&changed, time);
    }
    if (change != CHANGE_NOTHING)
        shared_file_write(&file, buffer_bytes(&changed));
    shared_file_close(&file);
    buffer_free(&old);
    buffer_free(&changed);
    return was_set;
}

void trouble_warn(const char *address, const char *format, ...)
{
    if (strlist_has(warned, address))
        return;
    strlist_push(&memory, &warned, str_copy(&memory, address));
    if (visit(address, MARK_WARNED, CHANGE_SET))
        return;
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    access_warn("%s", buffer_text(&text));
    buffer_free(&text);
}

void trouble_set_down(const char *address, bool down)
{
    visit(address, MARK_DOWN, down ? CHANGE_SET : CHANGE_CLEAR);
}

bool trouble_is_down(const char *address)
{
    return visit(address, MARK_DOWN, CHANGE_NOTHING);
}
