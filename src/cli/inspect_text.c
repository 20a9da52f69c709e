#include "base/units.h"
#include "cli/inspect_output.h"
#include "inspect/size_advice.h"

#include <string.h>

enum {
    WIDTH = 100,
    LABEL_WIDTH = 20,
    MOST_FILES = 12
};

typedef struct Page {
    Arena *arena;
    Buffer *out;
    bool verbose;
} Page;

static const char *counted(Arena *arena, size_t count, const char *one, const char *many)
{
    return str_format(arena, "%zu %s", count, count == 1 ? one : many);
}

static void add_row(Page *page, const char *label, const char *text)
{
    buffer_format(page->out, "  %-*s%s\n", LABEL_WIDTH, label, text);
}

static void add_wrapped(Page *page, const char *label, StrList items)
{
    Buffer line = {0};
    for (size_t i = 0; i < items.count; i++) {
        if (line.size && 2 + LABEL_WIDTH + line.size + strlen(items.items[i]) + 2 > WIDTH) {
            add_row(page, label, buffer_text(&line));
            buffer_clear(&line);
            label = "";
        }
        buffer_format(&line, "%s%s%s", line.size ? " " : "", items.items[i],
                      i + 1 < items.count ? "," : "");
    }
    if (line.size)
        add_row(page, label, buffer_text(&line));
    buffer_free(&line);
}

static void add_title(Page *page, const char *name, uint64_t size, const Summary *summary)
{
    FileSet files = summary->files;
    if (page->out->size)
        buffer_add_char(page->out, '\n');
    buffer_format(page->out, "%s: %s", name,
                  files.count == 1 && str_equal(files.items[0]->path, name)
                      ? inspected_kind(files.items[0])
                      : counted(page->arena, files.count, "binary", "binaries"));
    if (summary->platforms.count)
        buffer_format(page->out, " for %s", strlist_join(page->arena, summary->platforms, " and "));
    buffer_format(page->out, ", %s\n", size_text(page->arena, size));
}

static bool has_vendor_code(const Summary *summary)
{
    for (size_t i = 0; i < summary->files.count; i++)
        if (file_is_judged_whole(summary->files.items[i]))
            return true;
    return false;
}

static void add_device_code(Page *page, const Summary *summary)
{
    if (!summary->containers) {
        buffer_add_text(page->out, "\nNo device code\n");
        return;
    }
    buffer_format(page->out, "\n%-*s%8s%12s%12s\n", LABEL_WIDTH + 2, "Device code", "images",
                  "stored", "unpacked");
    for (size_t i = 0; i < summary->architectures.count; i++) {
        const ArchitectureSize *size = &summary->architectures.items[i];
        const char *name = size->example->name;
        if (size->example->kind == IMAGE_PTX)
            name = str_concat(page->arena, name, " (PTX)");
        else if (size->example->kind == IMAGE_AMD_BITCODE)
            name = str_concat(page->arena, name, " (bitcode)");
        int spill = strlen(name) > LABEL_WIDTH ? (int)strlen(name) - LABEL_WIDTH : 0;
        buffer_format(page->out, "  %-*s%*zu%12s%12s\n", LABEL_WIDTH, name,
                      spill < 7 ? 8 - spill : 2, size->images,
                      size_text(page->arena, size->stored_size),
                      size_text(page->arena, size->size));
    }
    buffer_format(page->out, "  in %s, %zu with kernels\n",
                  counted(page->arena, summary->containers, "container", "containers"),
                  summary->judged_containers);
    if (!summary->judged_containers && has_vendor_code(summary))
        buffer_add_text(page->out,
                        "  This vendor's library keeps its kernels in a private form.\n");
}

static const char *gpu_line(Page *page, const Summary *summary, const GpuSupport *support)
{
    const Coverage *coverage = &support->coverage;
    const char *products = wanted_products(support->gpu);
    StrList notes = {0};
    if (standing_of(coverage) != STANDING_PARTLY &&
        (coverage->fit == GPU_FIT_OLD_DRIVER ||
         cuda_version_compare(coverage->driver, summary->driver) > 0))
        strlist_push(
            page->arena, &notes,
            str_concat(page->arena, "driver ", driver_text(page->arena, coverage->driver)));
    if (coverage->covered && coverage->covered < coverage->containers)
        strlist_push(page->arena, &notes,
                     str_format(page->arena, "%zu of %zu containers", coverage->covered,
                                coverage->containers));
    const char *architecture = wanted_architecture(page->arena, support->gpu);
    if (!products && !notes.count)
        return architecture;
    return str_format(page->arena, "%-*s %-*s%s", support->gpu.vendor == VENDOR_AMD ? 8 : 4,
                      architecture, notes.count ? 39 : 0, products ? products : "",
                      strlist_join(page->arena, notes, ", "));
}

static void add_gpus(Page *page, const Summary *summary)
{
    static const char *const labels[] = {
        [STANDING_NATIVE] = "runs natively",      [STANDING_JIT] = "runs after JIT",
        [STANDING_UNPROMISED] = "not guaranteed", [STANDING_OLD_DRIVER] = "driver too old",
        [STANDING_PARTLY] = "some kernels fail",  [STANDING_NO] = "doesn't run",
    };
    if (!summary->gpus.count)
        return;
    buffer_add_text(page->out, "\nGPUs\n");
    for (int standing = STANDING_NATIVE; standing >= STANDING_NO; standing--) {
        const char *label = labels[standing];
        StrList names = {0};
        for (size_t i = 0; i < summary->gpus.count; i++) {
            const GpuSupport *support = &summary->gpus.items[i];
            if ((int)standing_of(&support->coverage) != standing)
                continue;
            if (standing == STANDING_NO) {
                strlist_push(page->arena, &names, wanted_label(page->arena, support->gpu));
            } else {
                add_row(page, label, gpu_line(page, summary, support));
                label = "";
            }
        }
        add_wrapped(page, label, names);
    }
    if (has_vendor_code(summary))
        buffer_add_text(
            page->out,
            "  A vendor's library picks its containers by GPU, so it needn't cover each in all.\n");
}

// The containers that keep a GPU from running what the others would.
static void add_gaps(Page *page, const Summary *summary)
{
    StrList gaps = {0};
    size_t most = page->verbose ? SIZE_MAX : 3;
    for (size_t i = 0; i < summary->gpus.count; i++) {
        const GpuSupport *support = &summary->gpus.items[i];
        if (standing_of(&support->coverage) == STANDING_PARTLY && support->built_for &&
            gaps.count < most)
            strlist_push(page->arena, &gaps,
                         str_format(page->arena, "%s: %s",
                                    wanted_architecture(page->arena, support->gpu),
                                    gap_text(page->arena, support->coverage.gaps.items[0])));
    }
    for (size_t i = 0; i < gaps.count; i++)
        add_row(page, i ? "" : "first gaps", gaps.items[i]);
}

static void add_system_need(Page *page, const char *label, const char *value, SystemNeed need,
                            bool several_files)
{
    const char *cause = several_files       ? system_need_cause(page->arena, need)
                        : need.need->symbol ? need.need->symbol
                                            : need.need->version;
    add_row(page, label, str_format(page->arena, "%s, for %s", value, cause));
}

static void add_needs(Page *page, const Summary *summary)
{
    if (!summary->driver.major && !summary->glibc.number && !summary->libraries.count)
        return;
    bool several = summary->files.count > 1;
    buffer_add_text(page->out, "\nNeeds\n");
    if (summary->driver.major)
        add_row(page, "NVIDIA driver", driver_text(page->arena, summary->driver));
    if (summary->glibc.number)
        add_system_need(page, "glibc", summary->glibc.number, summary->glibc, several);
    if (summary->glibcxx.number)
        add_system_need(page, "libstdc++", summary->glibcxx.need->version, summary->glibcxx,
                        several);
    if (summary->cxxabi.number)
        add_system_need(page, summary->glibcxx.number ? "" : "libstdc++",
                        summary->cxxabi.need->version, summary->cxxabi, several);
    add_wrapped(page, "libraries", summary->libraries);
}

static void add_file_details(Page *page, const InspectedFile *file)
{
    const BinaryFacts *facts = &file->facts;
    const char *const fields[][2] = {
        {"soname", facts->soname},
        {"interpreter", facts->interpreter},
        {"rpath", facts->rpath},
        {"runpath", facts->runpath},
        {"needs", facts->needed.count ? strlist_join(page->arena, facts->needed, ", ") : NULL},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i][1])
            buffer_format(page->out, "%24s%s: %s\n", "", fields[i][0], fields[i][1]);
    for (size_t i = 0; i < file->containers.count; i++) {
        const DeviceContainer *container = &file->containers.items[i];
        buffer_format(page->out, "%24scontainer %zu: %s%s\n", "", i + 1,
                      container_images_text(page->arena, container),
                      container->role == CONTAINER_LINK_INPUT ? " (input of a device link)"
                      : container_is_judged(container)        ? ""
                                                              : " (no kernels)");
    }
}

static void add_files(Page *page, const Summary *summary)
{
    if (summary->files.count < 2 && !page->verbose)
        return;
    FileSet files = files_by_size(page->arena, summary->files);
    buffer_format(page->out, "\n%-8s%12s\n", "Files", "device code");
    for (size_t i = 0; i < files.count && (page->verbose || i < MOST_FILES); i++) {
        const InspectedFile *file = files.items[i];
        uint64_t device_size = file_device_size(file);
        buffer_format(page->out, "%10s%10s  %s\n", size_text(page->arena, file->size),
                      device_size ? size_text(page->arena, device_size) : "-", file->name);
        if (page->verbose)
            add_file_details(page, file);
    }
    if (!page->verbose && files.count > MOST_FILES)
        buffer_format(page->out, "  and %zu more; -v lists them\n", files.count - MOST_FILES);
}

static void add_summary(Page *page, const char *name, uint64_t size, const Summary *summary)
{
    add_title(page, name, size, summary);
    add_device_code(page, summary);
    add_gpus(page, summary);
    add_gaps(page, summary);
    add_needs(page, summary);
    add_files(page, summary);
    for (size_t i = 0; i < summary->warnings.count; i++)
        buffer_format(page->out, "%swarning: %s\n", i ? "" : "\n", summary->warnings.items[i]);
}

static uint64_t size_of_files(FileSet files)
{
    uint64_t size = 0;
    for (size_t i = 0; i < files.count; i++)
        size += files.items[i]->size;
    return size;
}

void inspect_write_text(Arena *arena, const Report *report, bool verbose, Buffer *out)
{
    Page page = {arena, out, verbose};
    const Inspection *inspection = &report->inspection;
    for (size_t i = 0; i < report->variants.count; i++) {
        const VariantReport *variant = &report->variants.items[i];
        add_summary(&page, str_format(arena, "Variant %s", variant->name),
                    size_of_files(variant->summary.files), &variant->summary);
    }
    FileSet rest = report->summary.files;
    if (report->variants.count) {
        if (rest.count)
            add_summary(&page, "Outside the variants", size_of_files(rest), &report->summary);
    } else if (rest.count || !inspection->problems.count) {
        uint64_t size = 0;
        for (size_t i = 0; i < inspection->paths.count; i++)
            size += inspection->paths.items[i].size;
        const char *name = inspection->paths.count == 1
                               ? inspection->paths.items[0].path
                               : counted(arena, inspection->paths.count, "path", "paths");
        add_summary(&page, name, size, &report->summary);
    }
}
