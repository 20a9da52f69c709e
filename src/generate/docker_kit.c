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

#include <string.h>

#define COMPANIONS "lib/archway"
#define LIBRARIES "lib/host"
#define LOADER "lib/ld.so" // short, as it takes the place of the usual name

typedef struct Kit {
    Arena *arena;
    const char *folder;
    Error *error;
} Kit;

static bool copy_in(const Kit *kit, const char *from, const char *name)
{
    const char *to = path_join(kit->arena, kit->folder, name);
    return file_exists(to) || file_copy(from, to, kit->error);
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
        const char *path = arrow + strlen(" => ");
        added = copy_in(kit, str_slice(arena, path, (size_t)(end - 1 - path)),
                        str_format(arena, LIBRARIES "/%.*s", (int)(arrow - line), line));
    }
    return added && copy_in(kit, loader, LOADER);
}

static bool add_program(const Kit *kit, const char *program, const char *name)
{
    static const char NEW_LOADER[] = DOCKER_KIT_PLACE "/" LOADER;
    Arena *arena = kit->arena;
    BinaryFacts facts = {0};
    if (!binary_facts_of(arena, program, &facts) || !facts.interpreter)
        return copy_in(kit, program, name);
    Mapping file;
    Edits edits = {0};
    if (!add_libraries(kit, program, facts.interpreter) ||
        !mapping_open(&file, program, kit->error))
        return false;
    const char *old = bytes_find(file.bytes, facts.interpreter);
    bool added = old && strlen(facts.interpreter) >= strlen(NEW_LOADER);
    if (!added)
        error_set(kit->error, "there is no room for another loader's name");
    added = added &&
            elf_edit(arena, file.bytes, &(ElfChanges){.run_path = DOCKER_KIT_PLACE "/" LIBRARIES},
                     &edits, kit->error);
    if (added) {
        VEC_PUSH(arena, &edits,
                 (Edit){(uint64_t)(old - file.bytes.data), {NEW_LOADER, sizeof NEW_LOADER}});
        added = file_copy_edited(program, path_join(arena, kit->folder, name), edits, kit->error);
    }
    mapping_close(&file);
    return added || error_prefix(kit->error, "can't copy %s", program);
}

// They lie beside a program that was just built, and in lib/archway once it is installed. Only the
// network helper runs in the image: the others end up in users' files, or in other programs.
static bool add_companions(const Kit *kit, const char *folder)
{
    Arena *arena = kit->arena;
    FolderEntries entries = {0};
    folder_list(arena, folder, &entries, NULL);
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entries.items[i].name, *path = path_join(arena, folder, name);
        const char *place = path_join(arena, COMPANIONS, name);
        BinaryFacts facts = {0};
        if (!(str_starts(name, "archway-") || str_equal(name, PRELOAD_NAME)) ||
            !binary_facts_of(arena, path, &facts))
            continue;
        if (!(str_equal(name, "archway-network") ? add_program : copy_in)(kit, path, place))
            return false;
    }
    return true;
}

bool docker_kit_write(Arena *arena, const char *folder, Error *error)
{
    const char *program = env_own_program(arena);
    if (!program)
        return error_set(error, "can't find Archway's own program: is /proc mounted?");
    const char *draft = str_concat(arena, folder, ".new"), *home = path_folder(arena, program);
    Kit kit = {arena, draft, error};
    return folder_remove_tree(draft, error) && add_program(&kit, program, "bin/archway") &&
           add_companions(&kit, path_join(arena, path_folder(arena, home), COMPANIONS)) &&
           add_companions(&kit, home) && folder_remove_tree(folder, error) &&
           file_move(draft, folder, error);
}
