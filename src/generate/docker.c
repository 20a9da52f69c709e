// Variants that need one image share a stage. Each stage leaves its files in /dist, and the last
// ones join those.
#include "generate/docker.h"

#include "base/path.h"
#include "generate/docker_text.h"
#include "generate/docker_tools.h"
#include "os/file.h"

#include <string.h>

#define MOUNTS                                                                                     \
    "--mount=type=cache,id=archway-cache,target=/var/cache/archway \\\n"                           \
    "    --mount=type=cache,id=archway-budget,target=/var/lib/archway \\\n"                        \
    "    --mount=type=secret,id=archway"
// Variables from a secret are in no layer and no layer's key.
#define READ_SECRET "if [ -e /run/secrets/archway ]; then set -a; . /run/secrets/archway; fi"

// A stage with all that a build needs but the sources.
typedef struct Tools {
    const char *name;
    DockerImage image;
    const Container *container;
    const char *text;
} Tools;

// A stage that builds.
typedef struct Stage {
    const char *name, *platform;
    const Tools *tools;
    DockerVariants variants;
    bool is_common;
    bool absorbed; // its platform's common stage has its files
} Stage;

typedef struct Writer {
    Arena *arena;
    const Manifest *manifest;
    const char *host;
    Dockerfile *dockerfile;
    VEC(Tools *) tools;
    VEC(Stage) stages;
    Map names; // of stages
    Buffer out;
} Writer;

// A second stage of one kind is told apart by its first variant.
static const char *new_name(Writer *writer, const char *label, const Variant *variant)
{
    Arena *arena = writer->arena;
    const char *name = docker_stage_name(arena, label);
    for (unsigned tries = 1; !map_add(arena, &writer->names, name); tries++) {
        name = docker_stage_name(arena, str_format(arena, "%s-%s", label, variant->name));
        if (tries > 1 || str_ends(name, "-"))
            name = str_format(arena, "%s-%u", name, tries);
    }
    return name;
}

static const Tools *find_tools(Writer *writer, const Variant *variant, DockerImage image)
{
    Arena *arena = writer->arena;
    Tools tools = {.image = image,
                   .container = &variant->container,
                   .text = docker_tools_text(arena, &image, &variant->container)};
    for (size_t i = 0; i < writer->tools.count; i++) {
        const Tools *other = writer->tools.items[i];
        if (str_equal(other->image.reference, image.reference) &&
            str_equal(other->image.platform, image.platform) && str_equal(other->text, tools.text))
            return other;
    }
    tools.name =
        new_name(writer, str_format(arena, "tools-%s-%s", image.label, variant->platform), variant);
    VEC_PUSH(arena, &writer->tools, arena_copy(arena, &tools, sizeof tools));
    strlist_push_unique(arena, &writer->dockerfile->platforms, image.platform);
    return writer->tools.items[writer->tools.count - 1];
}

static bool check_copies(const Writer *writer, const Container *container, Error *error)
{
    for (size_t i = 0; i < container->copy.count; i++) {
        Word file = container->copy.items[i];
        if (!file_exists(path_join(writer->arena, writer->manifest->folder, file.text)))
            return manifest_error(error, file.at, "there is no %s to copy", file.text);
    }
    return true;
}

// As in a build, a program that would embed no variant at all is left out.
static bool has_work(const Writer *writer, const Variant *variant)
{
    bool embeds = false;
    for (size_t i = 0; i < variant->targets.count; i++)
        embeds |=
            variant->targets.items[i].recipe && variant->targets.items[i].recipe->payloads.text;
    for (size_t i = 0; i < writer->stages.count; i++)
        if (str_equal(writer->stages.items[i].platform, variant->platform))
            embeds = false;
    return variant->targets.count && !embeds;
}

// Whether only their order in the index may decide between them on some machine.
static bool may_tie(const Variant *first, const Variant *second)
{
    int ours = first->toolkit.major, theirs = second->toolkit.major;
    return str_equal(first->platform, second->platform) && first->backend == second->backend &&
           first->jetpack == second->jetpack && (ours == theirs || ours < 0 || theirs < 0);
}

// The merged index lists the variants stage by stage, so none may pass one that it can tie with.
static Stage *stage_to_join(const Writer *writer, const Variant *variant, const Tools *tools)
{
    for (size_t i = writer->stages.count; !variant->is_common && i--;) {
        Stage *stage = &writer->stages.items[i];
        const Variant *first = stage->variants.items[0];
        if (may_tie(first, variant))
            return stage->tools == tools && first->toolkit.major == variant->toolkit.major &&
                           first->toolkit.minor == variant->toolkit.minor
                       ? stage
                       : NULL;
    }
    return NULL;
}

static bool add_variant(Writer *writer, const Variant *variant, Error *error)
{
    Arena *arena = writer->arena;
    DockerImage image;
    if (!check_copies(writer, &variant->container, error) ||
        !docker_image_choose(arena, writer->manifest, variant, writer->host, &image, error))
        return false;
    const Tools *tools = find_tools(writer, variant, image);
    Stage *shared = stage_to_join(writer, variant, tools);
    if (shared) {
        VEC_PUSH(arena, &shared->variants, variant);
        return true;
    }
    const char *label =
        str_format(arena, "%s-%s", variant->is_common ? "common" : image.label, variant->platform);
    Stage stage = {.name = new_name(writer, label, variant),
                   .platform = variant->platform,
                   .tools = tools,
                   .is_common = variant->is_common};
    VEC_PUSH(arena, &stage.variants, variant);
    VEC_PUSH(arena, &writer->stages, stage);
    return true;
}

static const char *image_argument(Arena *arena, const Tools *tools)
{
    return docker_argument_name(arena, str_after(tools->name, "tools-"), "IMAGE");
}

static const char *docker_platform(Arena *arena, const char *platform)
{
    return str_replace(arena, platform, "-", "/");
}

static void write_head(Writer *writer)
{
    Arena *arena = writer->arena;
    Buffer *out = &writer->out;
    buffer_add_text(out, DOCKER_FIRST_WORDS
                    ". Change " MANIFEST_NAME ", not this file.\n"
                    "#   archway dockerfile -o Dockerfile && docker build --output dist .\n\n");
    StrList arguments = {0};
    for (size_t i = 0; i < writer->tools.count; i++)
        for (size_t j = 0; j < writer->tools.items[i]->image.arguments.count; j++)
            strlist_push_unique(arena, &arguments,
                                writer->tools.items[i]->image.arguments.items[j]);
    strlist_sort(arguments);
    for (size_t i = 0; i < arguments.count; i++)
        buffer_format(out, "ARG %s\n", arguments.items[i]);
    for (size_t i = 0; i < writer->tools.count; i++)
        buffer_format(out, "ARG %s=%s\n", image_argument(arena, writer->tools.items[i]),
                      writer->tools.items[i]->image.reference);
    StrList platforms = writer->dockerfile->platforms;
    for (size_t i = 0; i < platforms.count; i++)
        buffer_format(out,
                      "\nFROM scratch AS archway-%s\n"
                      "ARG ARCHWAY_FOLDER=" DOCKER_KIT_FOLDER "\n"
                      "COPY ${ARCHWAY_FOLDER}/%s " DOCKER_KIT_PLACE "\n",
                      platforms.items[i], platforms.items[i]);
}

// A project with no `name:` is named after its folder, so the folder must keep that name.
static const char *work_folder(const Writer *writer)
{
    Arena *arena = writer->arena;
    const char *name = writer->manifest->name;
    const char *real = file_real_path(arena, writer->manifest->folder);
    if (docker_word(arena, name) != name && !(real && str_equal(path_name(real), name)))
        name = "project"; // nvcc fails in some folders
    return docker_word(arena, str_concat(arena, "/src/", name));
}

static void write_tools(Writer *writer, const Tools *tools)
{
    Arena *arena = writer->arena;
    buffer_format(&writer->out,
                  "\nFROM --platform=%s ${%s} AS %s\n%sWORKDIR %s\n%s"
                  "COPY --from=archway-%s " DOCKER_KIT_PLACE " " DOCKER_KIT_PLACE "\n"
                  "ENV PATH=" DOCKER_KIT_PLACE "/bin:${PATH} ARCHWAY_CACHE=/var/cache/archway \\\n"
                  "    ARCHWAY_RUNTIME_DIR=/var/lib/archway/budget\n",
                  docker_platform(arena, tools->image.platform), image_argument(arena, tools),
                  tools->name, tools->container->image ? "USER 0\n" : "", work_folder(writer),
                  tools->text, tools->image.platform);
}

// The most stages that each cmake target with a list of them has, in the order of building.
static StrList stopping_points(Arena *arena, const Stage *stage)
{
    StrList names = {0}, points = {0};
    Map counts = {0};
    for (size_t i = 0; i < stage->variants.count; i++) {
        const Variant *variant = stage->variants.items[i];
        for (size_t j = 0; j < variant->targets.count; j++) {
            const Target *target = &variant->targets.items[j];
            if (target->kind != TARGET_CMAKE || !target->recipe->stages.count)
                continue;
            const size_t *most = map_get(&counts, target->name);
            if (!most || *most < target->recipe->stages.count)
                map_put(arena, &counts, target->name, (void *)&target->recipe->stages.count);
            strlist_push_unique(arena, &names, target->name);
        }
    }
    for (size_t i = 0; i < names.count; i++) {
        const size_t *count = map_get(&counts, names.items[i]);
        for (size_t number = 1; number <= *count; number++)
            strlist_push(arena, &points, str_format(arena, "%s:%zu", names.items[i], number));
    }
    return points;
}

// Copies in the files of the stages that are left for `platform`, or for all if that is NULL.
static StrList take_parts(Writer *writer, const char *platform)
{
    StrList parts = {0};
    for (size_t i = 0; i < writer->stages.count; i++) {
        Stage *stage = &writer->stages.items[i];
        if (stage->absorbed ||
            (platform && (stage->is_common || !str_equal(stage->platform, platform))))
            continue;
        stage->absorbed = true;
        strlist_push(writer->arena, &parts, str_concat(writer->arena, "/parts/", stage->name));
        buffer_format(&writer->out, "COPY --from=%s /dist /parts/%s\n", stage->name, stage->name);
    }
    return parts;
}

// The names of variants and targets have nothing that a shell would read into.
static void write_stage(Writer *writer, const Stage *stage)
{
    Arena *arena = writer->arena;
    Buffer *out = &writer->out;
    buffer_format(out,
                  "\nFROM %s AS %s\n%sARG ARCHWAY_JOBS\nARG ARCHWAY_MEMORY\n"
                  "ARG ARCHWAY_CACHE_SIZE\nARG PROJECT_VERSION\nCOPY . .\n",
                  stage->tools->name, stage->name,
                  docker_tools_arguments(arena, stage->tools->container));
    const char *before = "rm -rf .archway dist && ";
    StrList parts = stage->is_common ? take_parts(writer, stage->platform) : (StrList){0};
    if (parts.count)
        before = str_format(arena, "%sarchway merge %s -o dist && \\\n    ", before,
                            strlist_join(arena, parts, " "));
    const char *build = "archway build";
    for (size_t i = 0; i < stage->variants.count; i++)
        build = str_format(arena, "%s %s", build, stage->variants.items[i]->name);
    StrList points = stopping_points(arena, stage);
    for (size_t i = 0; i <= points.count; i++)
        buffer_format(
            out,
            "RUN " MOUNTS " \\\n    %s \\\n    " READ_SECRET " && \\\n"
            "    %s%s \\\n    ${PROJECT_VERSION:+\"--set=version=$PROJECT_VERSION\"} %s\n",
            DOCKER_DOWNLOADS_MOUNT, i ? "" : before, build,
            i < points.count ? str_concat(arena, "--until ", points.items[i]) : "&& mv dist /dist");
    buffer_format(out, "\nFROM scratch AS dist-%s\nCOPY --from=%s /dist /\n", stage->name,
                  stage->name);
}

static void write_end(Writer *writer)
{
    const Stage *last = NULL;
    const Tools *tools = NULL;
    size_t left = 0;
    for (size_t i = 0; i < writer->stages.count; i++) {
        const Stage *stage = &writer->stages.items[i];
        last = stage->absorbed ? last : stage;
        left += !stage->absorbed;
        if (!tools || (!str_equal(tools->image.platform, writer->host) &&
                       str_equal(stage->tools->image.platform, writer->host)))
            tools = stage->tools;
    }
    if (left > 1) {
        buffer_format(&writer->out, "\nFROM %s AS merged\n", tools->name);
        const char *parts = strlist_join(writer->arena, take_parts(writer, NULL), " ");
        buffer_format(&writer->out, "RUN archway merge %s -o /dist\n", parts);
    }
    buffer_format(&writer->out, "\nFROM scratch AS dist\nCOPY --from=%s /dist /\n",
                  left == 1 ? last->name : "merged");
}

bool docker_describe(Arena *arena, const Manifest *manifest, DockerVariants variants,
                     const char *host, Dockerfile *dockerfile, Error *error)
{
    *dockerfile = (Dockerfile){0};
    Writer writer = {.arena = arena, .manifest = manifest, .host = host, .dockerfile = dockerfile};
    if (strpbrk(manifest->name, "\r\n")) {
        error_usage(error, "the project's folder has a line break in its name");
        return error_hint(error, "give the project a \"name:\" in " MANIFEST_NAME);
    }
    // The manifest has each platform's common variant after all the others.
    for (size_t i = 0; i < variants.count; i++)
        if (has_work(&writer, variants.items[i]) && !add_variant(&writer, variants.items[i], error))
            return false;
    if (!writer.stages.count) {
        error_usage(error, "there is no variant to build in an image");
        return error_hint(error, "choose one that has a target, and is for Linux or Windows");
    }
    write_head(&writer);
    for (size_t i = 0; i < writer.tools.count; i++)
        write_tools(&writer, writer.tools.items[i]);
    for (size_t i = 0; i < writer.stages.count; i++)
        write_stage(&writer, &writer.stages.items[i]);
    write_end(&writer);
    dockerfile->text = buffer_finish(&writer.out, arena);
    return true;
}
