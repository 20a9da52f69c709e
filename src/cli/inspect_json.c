#include "cli/inspect_output.h"
#include "format/json_text.h"

enum {
    INSPECT_JSON_VERSION = 1
};

static const char *const IMAGE_KINDS[] = {
    [IMAGE_CUBIN] = "cubin",
    [IMAGE_PTX] = "ptx",
    [IMAGE_LTO] = "lto",
    [IMAGE_AMD_CODE] = "code_object",
    [IMAGE_AMD_BITCODE] = "bitcode",
    [IMAGE_OTHER] = "other",
};

static const char *vendor_name(GpuVendor vendor)
{
    return vendor == VENDOR_AMD ? "amd" : "nvidia";
}

static json_t *json_of_release(Arena *arena, CudaVersion release)
{
    return json_of_text(release.major ? str_format(arena, "%u.%u", release.major, release.minor)
                                      : NULL);
}

static json_t *json_of_driver(Arena *arena, CudaVersion driver)
{
    unsigned branch = cuda_driver_branch(driver);
    return driver.major ? json_pack("{s:o, s:o}", "cuda", json_of_release(arena, driver), "branch",
                                    branch ? json_integer(branch) : json_null())
                        : json_null();
}

static json_t *json_of_container(Arena *arena, const DeviceContainer *container)
{
    static const char *const roles[] = {
        [CONTAINER_WHOLE] = "whole",
        [CONTAINER_RELOCATABLE] = "relocatable",
        [CONTAINER_LINK_INPUT] = "link_input",
        [CONTAINER_LINKED] = "linked",
    };
    json_t *images = json_array();
    for (size_t i = 0; i < container->images.count; i++) {
        const DeviceImage *image = &container->images.items[i];
        json_array_append_new(
            images, json_pack("{s:o, s:s, s:I, s:I, s:s?, s:b}", "name", json_of_text(image->name),
                              "kind", IMAGE_KINDS[image->kind], "stored_size",
                              (json_int_t)image->stored_size, "size", (json_int_t)image->size,
                              "compression", image->compression, "debug", image->debug));
    }
    return json_pack("{s:s, s:s, s:b, s:o, s:o, s:o}", "vendor", vendor_name(container->vendor),
                     "role", roles[container->role], "judged", container_is_judged(container),
                     "kernel", json_of_text(container->kernel), "toolkit",
                     json_of_release(arena, container->toolkit), "images", images);
}

static json_t *json_of_architectures(ArchitectureSizes sizes)
{
    json_t *list = json_array();
    for (size_t i = 0; i < sizes.count; i++) {
        const ArchitectureSize *size = &sizes.items[i];
        json_array_append_new(
            list, json_pack("{s:o, s:s, s:I, s:I, s:I}", "name", json_of_text(size->example->name),
                            "kind", IMAGE_KINDS[size->example->kind], "images",
                            (json_int_t)size->images, "stored_size", (json_int_t)size->stored_size,
                            "size", (json_int_t)size->size));
    }
    return list;
}

static void add_facts(Arena *arena, const BinaryFacts *facts, json_t *object)
{
    json_t *needs = json_array();
    for (size_t i = 0; i < facts->version_needs.count; i++) {
        const VersionNeed *need = &facts->version_needs.items[i];
        json_array_append_new(
            needs, json_pack("{s:o, s:o, s:o}", "library", json_of_text(need->library), "version",
                             json_of_text(need->version), "symbol", json_of_text(need->symbol)));
    }
    bool host = facts->format != BINARY_NONE;
    json_object_update_new(
        object,
        json_pack("{s:s?, s:o, s:o, s:o, s:o, s:o, s:o, s:b, s:I, s:o}", "platform",
                  host ? binary_platform(arena, facts) : NULL, "soname",
                  json_of_text(facts->soname), "needed", json_of_texts(facts->needed), "delayed",
                  json_of_texts(facts->delayed), "rpath", json_of_text(facts->rpath), "runpath",
                  json_of_text(facts->runpath), "interpreter", json_of_text(facts->interpreter),
                  "executable_stack", facts->executable_stack, "alignment",
                  (json_int_t)facts->alignment, "version_needs", needs));
}

static json_t *json_of_file(Arena *arena, const InspectedFile *file)
{
    json_t *object = json_pack("{s:o, s:s, s:I}", "path", json_of_text(file->path), "kind",
                               inspected_kind(file), "size", (json_int_t)file->size);
    add_facts(arena, &file->facts, object);
    json_t *containers = json_array();
    for (size_t i = 0; i < file->containers.count; i++)
        json_array_append_new(containers, json_of_container(arena, &file->containers.items[i]));
    json_object_set_new(object, "architectures",
                        json_of_architectures(architecture_sizes(arena, (FileSet){&file, 1, 1})));
    json_object_set_new(object, "containers", containers);
    return object;
}

static json_t *json_of_gpu(Arena *arena, const GpuSupport *support)
{
    const Coverage *coverage = &support->coverage;
    CudaVersion driver = coverage->fit == GPU_FIT_NONE ? (CudaVersion){0, 0} : coverage->driver;
    return json_pack("{s:s, s:s, s:s?, s:s, s:o, s:I, s:I}", "vendor",
                     vendor_name(support->gpu.vendor), "architecture",
                     wanted_architecture(arena, support->gpu), "products",
                     wanted_products(support->gpu), "runs", STANDING_NAMES[standing_of(coverage)],
                     "driver", json_of_driver(arena, driver), "containers",
                     (json_int_t)coverage->containers, "covered", (json_int_t)coverage->covered);
}

static json_t *json_of_need(SystemNeed need)
{
    if (!need.number)
        return json_null();
    return json_pack("{s:o, s:o, s:o}", "version", json_of_text(need.number), "symbol",
                     json_of_text(need.need->symbol), "file", json_of_text(need.file->path));
}

static void add_summary(Arena *arena, const Summary *summary, json_t *object)
{
    json_t *gpus = json_array(), *files = json_array();
    for (size_t i = 0; i < summary->gpus.count; i++)
        json_array_append_new(gpus, json_of_gpu(arena, &summary->gpus.items[i]));
    for (size_t i = 0; i < summary->files.count; i++)
        json_array_append_new(files, json_of_file(arena, summary->files.items[i]));
    json_object_update_new(
        object,
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "platforms",
                  json_of_texts(summary->platforms), "architectures",
                  json_of_architectures(summary->architectures), "gpus", gpus, "driver",
                  json_of_driver(arena, summary->driver), "glibc", json_of_need(summary->glibc),
                  "glibcxx", json_of_need(summary->glibcxx), "cxxabi",
                  json_of_need(summary->cxxabi), "libraries", json_of_texts(summary->libraries),
                  "warnings", json_of_texts(summary->warnings), "files", files));
}

void inspect_write_json(Arena *arena, const Report *report, Buffer *out)
{
    const Inspection *inspection = &report->inspection;
    json_t *paths = json_array(), *variants = json_array();
    for (size_t i = 0; i < inspection->paths.count; i++)
        json_array_append_new(
            paths, json_pack("{s:o, s:I}", "path", json_of_text(inspection->paths.items[i].path),
                             "size", (json_int_t)inspection->paths.items[i].size));
    for (size_t i = 0; i < report->variants.count; i++) {
        const VariantReport *variant = &report->variants.items[i];
        json_t *object = json_pack("{s:o, s:o}", "name", json_of_text(variant->name), "platform",
                                   json_of_text(variant->platform));
        add_summary(arena, &variant->summary, object);
        json_array_append_new(variants, object);
    }
    json_t *root = json_pack("{s:i, s:b, s:o, s:o, s:o}", "version", INSPECT_JSON_VERSION, "ok",
                             !inspection->problems.count && !report->failures.count, "failures",
                             json_of_texts(report->failures), "problems",
                             json_of_texts(inspection->problems), "paths", paths);
    add_summary(arena, &report->summary, root);
    json_object_set_new(root, "variants", variants);
    json_add_line(out, root);
}
