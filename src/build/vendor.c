#include "build/vendor.h"

#include "base/path.h"
#include "build/target.h"
#include "format/digest.h"
#include "inspect/binary_facts.h"
#include "os/env.h"
#include "toolchain/runtime_folders.h"

#include <string.h>

typedef struct Placing {
    Arena *arena;
    const Plan *plan;
    const VariantPlan *variant;
    DistVariant entry; // for its overlay
    StrList toolkit_folders;
} Placing;

static StrList toolkit_folders(Arena *arena, const VariantPlan *variant)
{
    StrList folders = {0};
    if (variant->toolkit)
        strlist_extend(arena, &folders, variant->toolkit->library_folders);
    if (variant->rocm && variant->rocm->library_folder)
        strlist_push(arena, &folders, variant->rocm->library_folder);
    return folders;
}

static bool is_shared_library(const char *path)
{
    const char *name = path_name(path);
    return *path != '-' && (str_ends(name, ".so") || strstr(name, ".so.") ||
                            str_ends(name, ".dll") || str_ends(name, ".dll.a"));
}

// What the linker was given, the loader should find.
static void add_linked(Arena *arena, const TargetPlan *target, BundleRequest *request)
{
    StrList words = target->nested ? target->target->link_flags : target->link.arguments;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *folder = str_after(word, "-L");
        if (folder && !*folder && i + 1 < words.count) {
            folder = words.items[++i];
        } else if (!folder && is_shared_library(word) && !strlist_has(target->link.inputs, word)) {
            strlist_push_unique(arena, &request->libraries, word);
            folder = path_folder(arena, word);
        }
        if (folder)
            strlist_push_unique(arena, &request->first_folders, folder);
        // An import library's DLL is beside it, or in the bin/ beside its lib/.
        if (folder && str_ends(word, ".dll.a"))
            strlist_push_unique(arena, &request->first_folders, path_join(arena, folder, "../bin"));
    }
}

// The name that a link to this file records, or NULL if it is no shared library.
static const char *needed_name(Arena *arena, const char *path)
{
    BinaryFacts facts = {0};
    bool read = binary_facts_of(arena, path, &facts);
    if (!read || facts.kind != BINARY_LIBRARY)
        return NULL;
    return facts.soname ? facts.soname : path_name(path);
}

static const char *name_behind_flag(Arena *arena, const char *name, StrList folders)
{
    const char *found = NULL;
    for (size_t i = 0; i < folders.count && !found; i++)
        found = needed_name(arena, str_format(arena, "%s/lib%s.so", folders.items[i], name));
    return found;
}

static const BinaryFacts *expected_facts(Arena *arena, const VariantPlan *variant,
                                         const TargetPlan *target, const BundleRequest *request)
{
    BinaryFacts *facts = ARENA_NEW(arena, BinaryFacts);
    facts->format = variant->platform->windows ? BINARY_PE : BINARY_ELF;
    facts->kind = target->target->kind == TARGET_PROGRAM ? BINARY_PROGRAM : BINARY_LIBRARY;
    facts->cpu = strrchr(variant->platform->name, '-') + 1;
    for (size_t i = 0; i < target->link.arguments.count; i++) {
        const char *word = target->link.arguments.items[i], *flag = str_after(word, "-l");
        const char *name = NULL;
        if (flag)
            name = name_behind_flag(arena, flag, request->first_folders);
        else if (strlist_has(request->libraries, word))
            name = needed_name(arena, word);
        if (name)
            strlist_push_unique(arena, &facts->needed, name);
    }
    return facts;
}

BundleRequest vendor_request(Arena *arena, const VariantPlan *variant, bool forecast)
{
    BundleRequest request = {.rules = variant->variant->bundle,
                             .sysroot = variant->sysroot,
                             .amd_targets = variant->amd_archs};
    size_t count = variant->variant->targets.count;
    for (size_t i = 0; i < count; i++)
        add_linked(arena, &variant->targets[i], &request);
    strlist_extend(arena, &request.first_folders, toolkit_folders(arena, variant));
    const char *search_path = env_get_changed(variant->variant->environment, "LD_LIBRARY_PATH");
    request.last_folders = str_split(arena, search_path ? search_path : "", ":;");

    static const BinaryFacts unknown;
    for (size_t i = 0; i < count; i++) {
        const TargetPlan *target = &variant->targets[i];
        for (size_t j = 0; j < target->products.count; j++) {
            Product product = target->products.items[j];
            BundleInput input = {
                .source = product.file, .path = product.output, .original = product.origin};
            if (forecast && !target->nested && target->link.kind == LINK_HOST && j == 0)
                input.expected = expected_facts(arena, variant, target, &request);
            else if (forecast && !file_exists(product.file))
                input.expected = &unknown;
            VEC_PUSH(arena, &request.inputs, input);
        }
    }
    return request;
}

// The one that linked, as far as can be told.
static StrList compiler_of(Plan *plan, const VariantPlan *variant)
{
    for (size_t i = 0; i < variant->variant->targets.count; i++)
        if (!variant->targets[i].nested && variant->targets[i].link.kind == LINK_HOST)
            return variant->targets[i].link.tool;
    StrList compiler = {0};
    plan_tool(plan, variant, HOST_CXX, variant->variant->environment, &compiler, NULL);
    return compiler;
}

static void add_links(Arena *arena, Key *key, const char *label, BundleLinks links)
{
    for (size_t i = 0; i < links.count; i++)
        key_add(key, label,
                str_format(arena, "%s %s", links.items[i].library, links.items[i].item));
}

void vendor_add_key(Arena *arena, Plan *plan, const VariantPlan *variant, Key *key)
{
    BundleRequest request = vendor_request(arena, variant, false);
    key_add_list(key, "bundle include", request.rules.include);
    key_add_list(key, "bundle exclude", request.rules.exclude);
    add_links(arena, key, "bundle opens", request.rules.opens);
    add_links(arena, key, "bundle data", request.rules.data);
    key_add_list(key, "bundle search", request.rules.search);
    key_add_list(key, "bundle run_path", request.rules.run_path);
    key_add_list(key, "linked library", request.libraries);
    key_add_list(key, "library folder", request.first_folders);
    key_add_list(key, "linked by", compiler_of(plan, variant));
    if (request.rules.strip)
        key_add(key, "bundle strip", "true");
    if (request.sysroot)
        key_add(key, "sysroot", request.sysroot);
    if (variant->variant->overlay)
        key_add(key, "overlay", variant->variant->overlay);
}

bool vendor_is_own(Arena *arena, const Plan *plan, const VariantPlan *variant,
                   const BundleFile *file)
{
    const char *folder = file_real_path(arena, path_join(arena, plan->root, variant->folder));
    return file->role == BUNDLE_INPUT || (folder && path_inside(file->source, folder));
}

static const char *installed_path(void *context, const char *path)
{
    const Placing *placing = context;
    return dist_installed_path(placing->arena, placing->variant->variant->platform, &placing->entry,
                               path);
}

static bool is_of_toolkit(const Placing *placing, const BundleFile *library)
{
    if (!placing->variant->toolkit && !placing->variant->rocm)
        return false;
    // A distribution's toolkit shares the system's folder. What only it needs goes with it.
    if (library->from_system)
        return bundle_is_toolkit_library(library->name) ||
               (library->parent->role != BUNDLE_INPUT && is_of_toolkit(placing, library->parent));
    return strlist_has(placing->toolkit_folders, library->origin) ||
           strlist_has(placing->toolkit_folders, path_folder(placing->arena, library->source));
}

// "mkl-3fa2c1" for third_party/mkl/lib
static const char *name_for_folder(const Placing *placing, const char *path)
{
    Arena *arena = placing->arena;
    const char *root = file_real_path(arena, placing->plan->root);
    const char *within = root ? path_inside(path, root) : NULL;
    StrList parts = str_split(arena, within ? within : path, "/:$");
    while (parts.count && (str_equal(parts.items[parts.count - 1], "lib") ||
                           str_equal(parts.items[parts.count - 1], "lib64")))
        parts.count--;
    DigestText digest = digest_text(digest_of(bytes_of(within ? within : path)));
    return str_format(arena, "%s-%.6s", parts.count ? parts.items[parts.count - 1] : "lib",
                      digest.hex);
}

// The folder depends on where the library is from, and not on who else is built. So variants share
// a library, two of one name never meet, and builds from separate machines can be merged.
static const char *folder_of(void *context, const BundleFile *library)
{
    const Placing *placing = context;
    Arena *arena = placing->arena;
    const VariantPlan *variant = placing->variant;
    const char *platform = variant->variant->platform;
    const char *top = dist_overlay_folder(arena, platform, variant->variant->overlay);
    bool own = vendor_is_own(arena, placing->plan, variant, library);
    if (library->facts.format == BINARY_PE) {
        const char *beside = installed_path(context, path_folder(arena, library->parent->path));
        const char *rest = own ? NULL : path_inside(beside, platform);
        return rest ? str_concat(arena, top, rest) : beside;
    }
    if (own)
        return variant->variant->folder;
    if (is_of_toolkit(placing, library)) {
        CudaVersion version =
            variant->toolkit ? variant->toolkit->support.version : variant->rocm->support.version;
        return str_format(arena, "%s/lib/%s-%u.%u", top,
                          manifest_backend_name(variant->variant->backend), version.major,
                          version.minor);
    }
    if (library->from_system && !variant->sysroot)
        return str_concat(arena, top, "/lib");
    return str_format(arena, "%s/lib/%s", top, name_for_folder(placing, library->origin));
}

static bool analyse(Arena *arena, Plan *plan, const VariantPlan *variant, BundleRequest request,
                    Bundle *bundle, Error *error)
{
    if (bundle_analyse(arena, &request, bundle, error) &&
        bundle->files.count == request.inputs.count)
        return true;
    // The compiler's own libgomp and libstdc++ may be newer than the system's.
    StrList compiler = compiler_of(plan, variant), folders = {0};
    StrList *list = variant->sysroot ? &request.last_folders : &request.rules.search;
    strlist_extend(arena, &folders, *list);
    if (compiler.count)
        strlist_extend(arena, &folders,
                       runtime_folders_of_compiler(arena, compiler, variant->variant->environment));
    *list = folders;
    return bundle_analyse(arena, &request, bundle, error);
}

bool vendor_bundle(Arena *arena, Plan *plan, const VariantPlan *variant, BundleRequest request,
                   Bundle *bundle, Error *error)
{
    Placing placing = {.arena = arena,
                       .plan = plan,
                       .variant = variant,
                       .entry = {.overlay = variant->variant->overlay}};
    StrList folders = toolkit_folders(arena, variant);
    for (size_t i = 0; i < folders.count; i++) {
        const char *real = file_real_path(arena, folders.items[i]);
        if (real)
            strlist_push(arena, &placing.toolkit_folders, real);
    }
    BundleLayout layout = {
        .folder_of = folder_of, .installed_path = installed_path, .context = &placing};
    return analyse(arena, plan, variant, request, bundle, error) &&
           bundle_lay_out(arena, &layout, bundle, error);
}
