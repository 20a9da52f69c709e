#include "budget/failure.h"

#include <ctype.h>

enum {
    MOST_FAILURES = 6,
    STATUS_KILLED = 128 + 9,
    STATUS_TERMINATED = 128 + 15
};

// Drivers outlive the programs they run, and report their deaths as ordinary errors.
static const struct {
    const char *words;
    FailureKind kind;
} SYMPTOMS[] = {
    {"Killed signal terminated program", FAILURE_KILLED},         // gcc
    {"Terminated signal terminated program", FAILURE_KILLED},     // gcc
    {"internal compiler error: Killed (program", FAILURE_KILLED}, // gcc before 8
    {"terminated with signal 9 ", FAILURE_KILLED},                // collect2
    {"terminated with signal 15 ", FAILURE_KILLED},               // collect2
    {"unable to execute command: Killed", FAILURE_KILLED},        // clang
    {"unable to execute command: Terminated", FAILURE_KILLED},    // clang
    {"died due to signal 9 ", FAILURE_KILLED},                    // nvcc
    {"died due to signal 15", FAILURE_KILLED},                    // nvcc
    {"out of memory", FAILURE_ALLOCATION},                        // gcc, LLVM, cicc
    {"Out of memory", FAILURE_ALLOCATION},                        // nvlink, lld
    {"memory exhausted", FAILURE_ALLOCATION},                     // gcc, binutils
    {"Memory allocation failure", FAILURE_ALLOCATION},            // ptxas
    {"Cannot allocate memory", FAILURE_ALLOCATION},               // any
    {"an instance of 'std::bad_alloc'", FAILURE_ALLOCATION},      // any in C++
    {"No space left on device", FAILURE_NO_SPACE},
    {"Disk quota exceeded", FAILURE_NO_SPACE},
};

static FailureKind symptom_in(Bytes line)
{
    // Indented lines quote the source.
    for (size_t i = 0; line.size && line.data[0] != ' ' && i < COUNT_OF(SYMPTOMS); i++)
        if (bytes_find(line, SYMPTOMS[i].words))
            return SYMPTOMS[i].kind;
    // The signal's name is translated wherever the C library's messages are installed.
    if (bytes_find(line, "fatal error: ") && bytes_find(line, " signal terminated program ") &&
        !bytes_find(line, "internal compiler error") && line.data[0] != ' ')
        return FAILURE_KILLED;
    return FAILURE_OWN;
}

// Whether ":12:" or "(12)" comes before `end`.
static bool has_position(const char *at, const char *end)
{
    for (; at < end; at++) {
        if (*at != ':' && *at != '(')
            continue;
        const char *after = at + 1;
        while (after < end && isdigit((unsigned char)*after))
            after++;
        if (after > at + 1 && *after == (*at == ':' ? ':' : ')'))
            return true;
    }
    return false;
}

// "a.c:3:1: error: ..." or "a.cu(3): error: ...", perhaps in colour. gcc and cicc also blame the
// line that they had reached when the disk or the memory ran out.
static bool is_compile_error(Bytes line)
{
    const char *word = bytes_find(line, "error: ");
    if (!word || line.data[0] == ' ' || !has_position(line.data, word))
        return false;
    bool fatal = bytes_find(line, "fatal error: ") || bytes_find(line, "catastrophic error: ");
    return !fatal || bytes_find(line, "#error") || symptom_in(line) == FAILURE_OWN;
}

FailureKind failure_kind(const ProcessResult *result)
{
    FailureKind kind = FAILURE_OWN;
    Bytes rest = buffer_bytes(&result->messages);
    for (Bytes line; bytes_next_line(&rest, &line);) {
        if (is_compile_error(line))
            return FAILURE_OWN;
        kind = kind == FAILURE_OWN ? symptom_in(line) : kind;
    }
    bool killed = result->status == STATUS_KILLED || result->status == STATUS_TERMINATED;
    return kind == FAILURE_OWN && killed ? FAILURE_KILLED : kind;
}

bool failure_make_room(Need *need, FailureKind kind, unsigned failures, uint64_t peak,
                       uint64_t budget)
{
    // A small step that is killed was more likely a bystander than the cause.
    bool short_of_memory = kind == FAILURE_ALLOCATION || peak >= budget / 2;
    if (failures >= MOST_FAILURES || (need->alone && short_of_memory))
        return false;
    need->memory = 2 * (peak > need->memory ? peak : need->memory);
    need->alone = need->memory >= budget || (short_of_memory && failures > 1);
    return true;
}

double failure_patience(const Need *need)
{
    double least = need->guessed ? 600 : 30;
    return 20 * need->seconds > least ? 20 * need->seconds : least;
}
