#include "build/target_starter.h"

#include "base/path.h"
#include "build/platform.h"
#include "build/work_folder.h"

#include <ctype.h>

static const char SOURCE_PATH[] = WORK_FOLDER "/starter.c";

extern const char STARTER_SOURCE[]; // see cmake/part_starter.cmake

static const char *string_define(Arena *arena, const char *name, const char *value)
{
    Buffer text = {0};
    buffer_format(&text, "-D%s=\"", name);
    for (const unsigned char *c = (const unsigned char *)value; *c; c++)
        buffer_format(&text, isalnum(*c) || *c == '.' || *c == '/' ? "%c" : "\\%03o", *c);
    buffer_add_char(&text, '"');
    return buffer_finish(&text, arena);
}

bool target_plan_starter(const TargetContext *context, Error *error)
{
    Arena *arena = context->arena;
    const Target *target = context->target;
    TargetPlan *own = context->own;
    StrList *compiler = &own->compilers[LANGUAGE_C];
    if (!target_tool(context, HOST_CC, compiler, error))
        return error_prefix(error, "%s", target->name);
    const char *index = path_relative(arena, path_folder(arena, target->output),
                                      context->variant->variant->platform);
    STRLIST_ADD(arena, compiler, "-std=gnu11", "-Os",
                string_define(arena, "STARTER_PROGRAM", path_normalise(arena, target->starts.text)),
                string_define(arena, "STARTER_INDEX", index));
    target_add_settings(arena, &target->compile[LANGUAGE_C], compiler);
    if (!target_remove_flags(context, compiler, error))
        return false;

    Compile compile = {.source = {SOURCE_PATH, LANGUAGE_C},
                       .object = path_join(arena, own->folder, "objects/starter.o")};
    strlist_extend(arena, &compile.arguments, *compiler);
    STRLIST_ADD(arena, &compile.arguments, "-c", SOURCE_PATH, "-o", compile.object);
    VEC_PUSH(arena, &own->compiles, compile);
    if (!target_plan_link(context, (StrList){0}, error))
        return false;
    if (!context->variant->platform->windows)
        strlist_push(arena, &own->link.arguments, "-ldl"); // part of libc only from glibc 2.34
    return true;
}

bool target_starter_prepare(const TargetPlan *target, Error *error)
{
    return !target->target->starts.text ||
           file_write_if_changed(SOURCE_PATH, bytes_of(STARTER_SOURCE), error);
}
