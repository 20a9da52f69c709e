#include "build/windows.h"

#include "base/path.h"
#include "build/work_folder.h"

#include <string.h>

// MinGW's own. No Windows machine has them as DLLs, so they are linked in.
static const char *const RUN_TIME[] = {"-lstdc++", "-lpthread",  "-lwinpthread", "-lgomp",
                                       "-latomic", "-lquadmath", "-lssp",        NULL};
#define RUN_TIME_ARCHIVES                                                                          \
    "libgcc.a:libgcc_eh.a:libstdc++.a:libpthread.a:libwinpthread.a:libgomp.a:libatomic.a:"         \
    "libquadmath.a:libssp.a"
#define RUN_TIME_FOLDER WORK_FOLDER "/mingw"

bool windows_plan_dll(const TargetContext *context, Error *error)
{
    Arena *arena = context->arena;
    StrList flags = {0};
    // The automatic base is a hash of the output's path, and a DLL that marks no exports would
    // export the run time along with its own functions.
    STRLIST_ADD(arena, &flags, "-shared", "-Wl,--disable-auto-image-base",
                "-Wl,--exclude-libs=" RUN_TIME_ARCHIVES);
    if (!target_plan_compiles(context, true, error) || !target_plan_link(context, flags, error))
        return false;
    TargetPlan *own = context->own;
    own->link.import_library =
        path_join(arena, path_folder(arena, own->file), path_name(context->target->import_library));
    return true;
}

StrList windows_link_flags(const TargetContext *context)
{
    StrList flags = {0};
    STRLIST_ADD(context->arena, &flags, "-static", "-Wl,--no-insert-timestamp");
    return flags;
}

static bool links_run_time_in(const TargetContext *context)
{
    StrList flags = {0};
    strlist_push(context->arena, &flags, "-static");
    return manifest_remove_flags(context->arena, flags, context->target->remove_flags).count > 0;
}

StrList windows_libraries(const TargetContext *context, StrList libraries)
{
    if (!links_run_time_in(context))
        return libraries;
    StrList arguments = {0};
    for (size_t i = 0; i < libraries.count; i++) {
        const char *library = libraries.items[i];
        if (str_starts(library, "-l") && !str_among(library, RUN_TIME))
            STRLIST_ADD(context->arena, &arguments, "-Wl,-Bdynamic", library, "-Wl,-Bstatic");
        else
            strlist_push(context->arena, &arguments, library);
    }
    return arguments;
}

// Another build puts its libraries where it likes, and -static would hide DLLs from them all.
// So a folder that is searched first answers for the run time's DLLs with its archives.
StrList windows_nested_link_flags(const TargetContext *context)
{
    Arena *arena = context->arena;
    StrList flags = {0};
    if (context->variant->platform->windows && links_run_time_in(context))
        STRLIST_ADD(arena, &flags, str_format(arena, "-L%s/" RUN_TIME_FOLDER, context->plan->root),
                    "-static-libgcc", "-Wl,--exclude-libs=" RUN_TIME_ARCHIVES);
    return flags;
}

bool windows_prepare(Arena *arena, const VariantPlan *variant, Error *error)
{
    for (const char *const *flag = RUN_TIME; variant->platform->windows && *flag; flag++) {
        const char *name = *flag + strlen("-l");
        if (!file_write_if_changed(str_format(arena, RUN_TIME_FOLDER "/lib%s.dll.a", name),
                                   bytes_of(str_format(arena, "INPUT(-l:lib%s.a)\n", name)), error))
            return false;
    }
    return true;
}
