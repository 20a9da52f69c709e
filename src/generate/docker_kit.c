// Vendors' images often have an older glibc than the one that Archway was built for, so its
// programs take their own loader and libraries along. The compilers that they start keep the
// image's.
#include "base/interception.h"
#include "base/path.h"
#include "format/elf_edit.h"
#include "generate/docker.h"
#include "inspect/binary_facts.h"
#include "os/env.h"
#include "os/folder.h"
#include "os/mapping.h"
#include "os/process.h"
#include "remote/message.h"

#include <string.h>

#define COMPANIONS "lib/archway"
#define LIBRARIES "lib/host"
#define LOADER "lib/ld.so" // short, as it takes the place of the usual name

typedef struct Kit {
    Arena *arena;
    const char *folder;
    Error *error;
} Kit;

typedef bool Adder(const Kit *kit, const char *from, const char *name);

static bool copy_in(const Kit *kit, const char *from, const char *name)
{
    const char *to = path_join(kit->arena, kit->folder, name);
    return file_exists(to) || file_copy(from, to, kit->error);
}

// Before 2.34, glibc opens these to look up a host's name.
static bool add_name_services(const Kit *kit, const char *libc)
{
    static const char *const NAMES[] = {"libnss_files.so.2", "libnss_dns.so.2", "libresolv.so.2"};
    Arena *arena = kit->arena;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *path = path_join(arena, path_folder(arena, libc), NAMES[i]);
        if (file_exists(path) && !copy_in(kit, path, path_join(arena, LIBRARIES, NAMES[i])))
            return false;
    }
    return true;
}

// The loader prints "NAME => PATH (ADDRESS)" for each.
static bool add_libraries(const Kit *kit, const char *program, const char *loader)
{
    Arena *arena = kit->arena;
    Command command = {0};
    ProcessResult result = {0};
    STRLIST_ADD(arena, &command.arguments, loader, "--list", program);
    strlist_push(arena, &command.environment, "LD_PRELOAD");
    if (!process_run(&command, &result, kit->error))
        return false;
    bool added = result.status == 0 || error_set(kit->error, "can't tell what %s loads: %s",
                                                 program, buffer_text(&result.messages));
    StrList lines = str_split(arena, buffer_text(&result.output), "\t\n");
    process_result_free(&result);
    for (size_t i = 0; added && i < lines.count; i++) {
        const char *line = lines.items[i], *arrow = strstr(line, " => "), *end = strrchr(line, '(');
        if (!arrow || !end || end < arrow + strlen(" => /") || *line == '/')
            continue;
        const char *start = arrow + strlen(" => ");
        const char *path = str_slice(arena, start, (size_t)(end - 1 - start));
        const char *name = str_slice(arena, line, (size_t)(arrow - line));
        added = copy_in(kit, path, path_join(arena, LIBRARIES, name)) &&
                (!str_starts(name, "libc.so") || add_name_services(kit, path));
    }
    return added && copy_in(kit, loader, LOADER);
}

typedef bool Editor(Arena *arena, Bytes file, const char *loader, Edits *edits, Error *error);

static bool change_loader(Arena *arena, Bytes file, const char *loader, Edits *edits, Error *error)
{
    static const char OURS[] = DOCKER_KIT_PLACE "/" LOADER;
    const char *name = bytes_find(file, loader);
    if (!name || strlen(loader) < strlen(OURS))
        return error_set(error, "there is no room for another loader's name");
    VEC_PUSH(arena, edits, (Edit){(uint64_t)(name - file.data), {OURS, sizeof OURS}});
    return true;
}

static bool change_run_path(Arena *arena, Bytes file, const char *loader, Edits *edits,
                            Error *error)
{
    (void)loader;
    return elf_edit(arena, file, &(ElfChanges){.run_path = DOCKER_KIT_PLACE "/" LIBRARIES}, edits,
                    error);
}

static bool edit(const Kit *kit, const char *path, const char *loader, Editor *editor)
{
    Mapping file;
    Edits edits = {0};
    bool edited = mapping_open(&file, path, kit->error) &&
                  editor(kit->arena, file.bytes, loader, &edits, kit->error) &&
                  file_copy_edited(path, path, edits, kit->error);
    mapping_close(&file);
    return edited || error_prefix(kit->error, "can't prepare %s", path);
}

static bool add_program(const Kit *kit, const char *program, const char *name)
{
    const char *copy = path_join(kit->arena, kit->folder, name);
    BinaryFacts facts = {0};
    if (!binary_facts_of(kit->arena, program, &facts) || !facts.interpreter)
        return copy_in(kit, program, name);
    // In turn, since room for a run path may be made by moving the loader's name.
    return copy_in(kit, program, name) && add_libraries(kit, program, facts.interpreter) &&
           edit(kit, copy, facts.interpreter, change_loader) &&
           edit(kit, copy, facts.interpreter, change_run_path);
}

// What the running Archway lacks, the copy does without too.
static bool add_companion(const Kit *kit, const char *name, Adder *add)
{
    const char *path = env_find_companion(kit->arena, name, NULL);
    return !path || add(kit, path, path_join(kit->arena, COMPANIONS, name));
}

bool docker_kit_write(Arena *arena, const char *folder, Error *error)
{
    const char *program = env_own_program(arena);
    if (!program)
        return error_set(error, "can't find Archway's own program: is /proc mounted?");
    const char *draft = str_concat(arena, folder, ".new");
    Kit kit = {arena, draft, error};
    // The preload library joins the image's own programs, so it must keep to their libc.
    return folder_remove_tree(draft, error) && add_program(&kit, program, "bin/archway") &&
           add_companion(&kit, HELPER_NAME, add_program) &&
           add_companion(&kit, PRELOAD_NAME, copy_in) && folder_remove_tree(folder, error) &&
           file_move(draft, folder, error);
}
