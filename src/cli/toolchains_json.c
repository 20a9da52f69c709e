#include "cli/toolchains_json.h"

#include "format/json_text.h"
#include "os/terminal.h"

enum {
    TOOLCHAINS_JSON_VERSION = 1
};

StrList toolchains_cuda_archs(Arena *arena, const CudaToolkit *toolkit)
{
    CudaArchs plain = cuda_supported_archs(arena, &toolkit->support);
    StrList names = {0};
    for (size_t i = 0; i < plain.count; i++) {
        const char suffixes[] = {0, 'a', 'f'};
        for (size_t j = 0; j < COUNT_OF(suffixes); j++) {
            CudaArch arch = {plain.items[i].number, suffixes[j]};
            if (cuda_supports(&toolkit->support, arch))
                strlist_push(arena, &names, cuda_arch_text(arena, arch));
        }
    }
    return names;
}

static void set_text(json_t *object, const char *name, const char *text)
{
    json_object_set_new(object, name, json_of_text(text));
}

static json_t *add_entry(json_t *array, const char *path, const char *problem)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    set_text(object, "path", path);
    set_text(object, "problem", problem);
    return object;
}

static json_t *add_array(json_t *object, const char *name)
{
    json_t *array = json_array();
    json_object_set_new(object, name, array);
    return array;
}

static void add_cuda(Arena *arena, json_t *array, const CudaEntry *entry)
{
    const CudaToolkit *toolkit = &entry->toolkit;
    json_t *object = add_entry(array, toolkit->nvcc, toolkit->problem);
    set_text(object, "origin", toolkit->origin);
    if (toolkit->problem)
        return;
    set_text(object, "version", toolkit->release);
    json_object_set_new(object, "archs", json_of_texts(toolchains_cuda_archs(arena, toolkit)));
    json_t *platforms = add_array(object, "platforms");
    for (size_t i = 0; i < entry->platforms.count; i++) {
        const CudaPlatform *platform = &entry->platforms.items[i];
        json_t *item =
            json_pack("{s:s, s:b}", "name", platform->platform->name, "jetpack", platform->jetpack);
        set_text(item, "host_compiler", platform->host_compiler);
        set_text(item, "problem", platform->host_compiler ? NULL : platform->refusal);
        set_text(item, "note", platform->host_compiler ? platform->refusal : NULL);
        json_array_append_new(platforms, item);
    }
}

static void add_rocm(json_t *array, const RocmToolkit *toolkit)
{
    json_t *object = add_entry(array, toolkit->compiler, toolkit->problem);
    set_text(object, "origin", toolkit->origin);
    if (toolkit->problem)
        return;
    set_text(object, "version", toolkit->release);
    set_text(object, "clang_version", toolkit->clang_release);
    set_text(object, "device_libraries", toolkit->bitcode);
    json_object_set_new(object, "archs", json_of_texts(toolkit->support.processors));
}

static void add_compiler(json_t *array, const HostCompiler *compiler)
{
    json_t *object = add_entry(array, compiler->command.items[0], compiler->problem);
    if (compiler->problem)
        return;
    set_text(object, "family", compiler->family);
    set_text(object, "version", compiler->version);
    set_text(object, "triple", compiler->triple);
    set_text(object, "platform", compiler->platform ? compiler->platform->name : NULL);
}

static void add_platform(json_t *array, const PlatformEntry *entry)
{
    json_t *object = json_pack("{s:s, s:b, s:o, s:o}", "name", entry->platform->name, "cross",
                               platform_is_cross(entry->platform), "c", json_of_texts(entry->c),
                               "cxx", json_of_texts(entry->cxx));
    set_text(object, "problem", entry->problem);
    json_array_append_new(array, object);
}

static void add_go(json_t *array, const GoInstallation *go)
{
    json_t *object = add_entry(array, go->program, go->problem);
    if (!go->problem)
        set_text(object, "version", go->version);
}

void toolchains_json_print(Arena *arena, const Inventory *inventory)
{
    json_t *root = json_pack("{s:i}", "version", TOOLCHAINS_JSON_VERSION);
    json_t *platforms = add_array(root, "platforms"), *cuda = add_array(root, "cuda");
    json_t *rocm = add_array(root, "rocm"), *compilers = add_array(root, "compilers");
    json_t *go = add_array(root, "go");
    for (size_t i = 0; i < inventory->platforms.count; i++)
        add_platform(platforms, &inventory->platforms.items[i]);
    for (size_t i = 0; i < inventory->cuda.count; i++)
        add_cuda(arena, cuda, &inventory->cuda.items[i]);
    for (size_t i = 0; i < inventory->rocm.count; i++)
        add_rocm(rocm, &inventory->rocm.items[i]);
    for (size_t i = 0; i < inventory->compilers.count; i++)
        add_compiler(compilers, &inventory->compilers.items[i]);
    for (size_t i = 0; i < inventory->go.count; i++)
        add_go(go, &inventory->go.items[i]);

    Buffer text = {0};
    json_add_line(&text, root);
    terminal_write_output(buffer_bytes(&text));
    buffer_free(&text);
}
