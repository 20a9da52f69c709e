#include "dist/merge.h"

#include "base/map.h"
#include "base/path.h"
#include "dist/index_rules.h"
#include "os/folder.h"
#include "os/mapping.h"

enum {
    MOST_DEPTH = 64
};

// One of the folders.
typedef struct Part {
    const char *folder;
    bool is_output;
    VEC(DistIndex) indexes; // less the skipped variants
    Map owners;             // from each listed file to a DistVariant that lists it
    Map left_out;           // the indexes, and the skipped variants' files
} Part;

typedef struct Entry {
    const char *path; // under its part's folder
    FileType type;
    const Part *part;
} Entry;

typedef struct Merge {
    Arena *arena;
    const MergeRequest *request;
    Merged *merged;
    Error *error;
    VEC(Part *) parts;
    VEC(Entry *) entries; // each folder before its own
    Map by_path;
    Map homes;   // from "PLATFORM/VARIANT" to the first Part that has it
    Map skipped; // the names that were met
} Merge;

static const char *place_of(const Merge *merge, const Entry *entry)
{
    return path_join(merge->arena, entry->part->folder, entry->path);
}

static bool read_variant(Merge *merge, Part *part, DistIndex *index, const DistVariant *variant)
{
    Arena *arena = merge->arena;
    bool skipped = !part->is_output && strlist_has(merge->request->skip, variant->name);
    StrList files = dist_variant_files(arena, variant);
    for (size_t i = 0; i < files.count; i++) {
        map_put(arena, skipped ? &part->left_out : &part->owners, files.items[i], (void *)variant);
        if (!skipped && !file_is_regular(path_join(arena, part->folder, files.items[i]))) {
            error_set(merge->error, "%s lacks %s, which belongs to %s", part->folder,
                      files.items[i], variant->name);
            return error_hint(merge->error, "copy the whole dist folder, or build it again");
        }
    }
    if (skipped)
        map_add(arena, &merge->skipped, variant->name);
    else
        VEC_PUSH(arena, &index->variants, *variant);
    return true;
}

static bool read_part(Merge *merge, const char *folder, bool is_output)
{
    Arena *arena = merge->arena;
    Part *part = arena_copy(arena, &(Part){.folder = folder, .is_output = is_output}, sizeof *part);
    if (file_is_regular(path_join(arena, folder, DIST_INDEX_NAME))) {
        error_usage(merge->error, "%s is one platform's folder", folder);
        return error_hint(merge->error, "name the dist folder above it");
    }
    StrList platforms = dist_platforms(arena, folder);
    if (!platforms.count && !is_output) {
        error_usage(merge->error, "%s has no PLATFORM/" DIST_INDEX_NAME, folder);
        return error_hint(merge->error, "name dist folders, as \"archway build\" writes them");
    }
    for (size_t i = 0; i < platforms.count; i++) {
        DistIndex all;
        if (!dist_index_read(arena, folder, platforms.items[i], &all, merge->error))
            return false;
        DistIndex kept = {.platform = all.platform,
                          .project = all.project,
                          .project_version = all.project_version};
        for (size_t j = 0; j < all.variants.count; j++)
            if (!read_variant(merge, part, &kept, &all.variants.items[j]))
                return false;
        VEC_PUSH(arena, &part->indexes, kept);
        StrList written_anew = dist_index_files(arena, all.platform);
        for (size_t j = 0; j < written_anew.count; j++)
            map_add(arena, &part->left_out, written_anew.items[j]);
    }
    VEC_PUSH(arena, &merge->parts, part);
    return true;
}

// Free of links as far as it exists.
static const char *resolved(Arena *arena, const char *path)
{
    const char *real = file_real_path(arena, path), *folder = path_folder(arena, path);
    if (real || str_equal(folder, path))
        return real ? real : path;
    return path_normalise(arena, path_join(arena, resolved(arena, folder), path_name(path)));
}

static bool read_parts(Merge *merge)
{
    Arena *arena = merge->arena;
    const MergeRequest *request = merge->request;
    const char *output = resolved(arena, request->output);
    Map seen = {0};
    map_add(arena, &seen, output);
    if (file_exists(output) && !file_is_folder(output))
        return error_usage(merge->error, "%s is not a folder", request->output);
    if (file_exists(output) && !read_part(merge, request->output, true))
        return false;
    for (size_t i = 0; i < request->inputs.count; i++) {
        const char *input = request->inputs.items[i], *real = file_real_path(arena, input);
        if (!real || !file_is_folder(real))
            return error_usage(merge->error, "there is no folder %s", input);
        if (!map_add(arena, &seen, real))
            continue;
        if (path_inside(output, real)) {
            error_usage(merge->error, "%s is inside %s, which is to be merged", request->output,
                        input);
            return error_hint(merge->error, "choose a folder beside it");
        }
        if (!read_part(merge, input, false))
            return false;
    }
    for (size_t i = 0; i < request->skip.count; i++)
        if (!map_get(&merge->skipped, request->skip.items[i]))
            strlist_push(arena, &merge->merged->warnings,
                         str_format(arena, "--skip %s matches no variant", request->skip.items[i]));
    return true;
}

static const char *or_none(const char *text)
{
    return text ? text : "(none)";
}

static bool check_one_project(const Merge *merge)
{
    const Part *first_part = NULL;
    for (size_t i = 0; i < merge->parts.count; i++) {
        const Part *part = merge->parts.items[i];
        first_part = !first_part && part->indexes.count ? part : first_part;
        for (size_t j = 0; j < part->indexes.count; j++) {
            const DistIndex *first = first_part->indexes.items, *index = &part->indexes.items[j];
            bool named_alike = str_equal(or_none(first->project), or_none(index->project));
            const char *ours = or_none(named_alike ? first->project_version : first->project);
            const char *theirs = or_none(named_alike ? index->project_version : index->project);
            if (str_equal(ours, theirs))
                continue;
            error_set(merge->error, "%s/%s is of %s %s, and %s/%s of %s", first_part->folder,
                      first->platform, named_alike ? "version" : "the project", ours, part->folder,
                      index->platform, theirs);
            return error_hint(merge->error, "%s",
                              named_alike ? "build all of them from one version"
                                          : "with no \"name:\", a project takes its folder's name");
        }
    }
    return true;
}

// All that doesn't follow from the files' content.
static const char *outline(Arena *arena, const DistVariant *variant)
{
    StrList lists[] = {variant->cpu, variant->archs, variant->external,
                       dist_variant_files(arena, variant)};
    const char *text = str_format(arena, "%s %s %s %u %s", variant->backend,
                                  or_none(variant->toolkit), or_none(variant->overlay),
                                  variant->jetpack, index_rules_text(arena, &variant->bundle));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        text = str_format(arena, "%s\n%s", text, strlist_join(arena, lists[i], "\t"));
    return text;
}

static bool refuse_twins(const Merge *merge, const DistVariant *variant, const Part *first,
                         const Part *second, const char *difference)
{
    error_set(merge->error, "%s and %s have different builds of %s: %s", first->folder,
              second->folder, variant->name, difference);
    if (first->is_output)
        return error_hint(merge->error, "merge into an empty folder, or keep %s's with --skip %s",
                          first->folder, variant->name);
    if (variant->is_common)
        return error_hint(merge->error, "merge with --skip %s, then run \"archway build %s\"",
                          variant->name, variant->name);
    return error_hint(merge->error, "build it in one place only: give the others --skip %s",
                      variant->name);
}

static DistIndex *merged_index(Merge *merge, const DistIndex *like)
{
    Merged *merged = merge->merged;
    for (size_t i = 0; i < merged->indexes.count; i++)
        if (str_equal(merged->indexes.items[i].platform, like->platform))
            return &merged->indexes.items[i];
    VEC_PUSH(merge->arena, &merged->indexes,
             (DistIndex){.platform = like->platform,
                         .project = like->project,
                         .project_version = like->project_version});
    return &merged->indexes.items[merged->indexes.count - 1];
}

static bool join_index(Merge *merge, const Part *part, const DistIndex *index)
{
    Arena *arena = merge->arena;
    for (size_t i = 0; i < index->variants.count; i++) {
        const DistVariant *variant = &index->variants.items[i];
        DistIndex *joined = merged_index(merge, index);
        const char *key = path_join(arena, index->platform, variant->name);
        const DistVariant *twin = dist_index_find(joined, variant->name);
        if (twin && !str_equal(outline(arena, twin), outline(arena, variant)))
            return refuse_twins(merge, variant, map_get(&merge->homes, key), part,
                                "their settings or their lists of files differ");
        if (!twin) {
            VEC_PUSH(arena, &joined->variants, *variant);
            map_put(arena, &merge->homes, key, (void *)part);
        }
    }
    return true;
}

// A platform's common files may embed the variants that were beside them when they were built.
static void warn_of_early_common(Merge *merge, const DistIndex *joined, const DistVariant *common)
{
    Arena *arena = merge->arena;
    StrList fewest = {0};
    for (size_t i = 0; i < merge->parts.count; i++) {
        const Part *part = merge->parts.items[i];
        for (size_t j = 0; j < part->indexes.count; j++) {
            const DistIndex *index = &part->indexes.items[j];
            if (!dist_index_find(index, common->name))
                continue;
            StrList absent = {0};
            for (size_t k = 0; k < joined->variants.count; k++)
                if (!dist_index_find(index, joined->variants.items[k].name))
                    strlist_push(arena, &absent, joined->variants.items[k].name);
            if (!absent.count)
                return;
            fewest = !fewest.count || absent.count < fewest.count ? absent : fewest;
        }
    }
    strlist_push(arena, &merge->merged->warnings,
                 str_format(arena,
                            "%s was built without %s\n  if it embeds the variants, merge into the "
                            "project's dist/ and run \"archway build %s\"",
                            common->name, strlist_join(arena, fewest, ", "), common->name));
}

static bool are_alike(const Merge *merge, const Entry *first, const Entry *second)
{
    const char *ours = place_of(merge, first), *theirs = place_of(merge, second);
    if (first->type != second->type || first->type == FILE_FOLDER)
        return first->type == second->type;
    if (first->type == FILE_REGULAR)
        return mapping_same_content(ours, theirs);
    return str_equal(or_none(file_link_target(merge->arena, ours)),
                     or_none(file_link_target(merge->arena, theirs)));
}

static bool refuse_conflict(const Merge *merge, const Entry *first, const Entry *second)
{
    const DistVariant *ours = map_get(&first->part->owners, first->path);
    const DistVariant *theirs = map_get(&second->part->owners, second->path);
    if (ours && theirs && str_equal(ours->name, theirs->name))
        return refuse_twins(merge, ours, first->part, second->part,
                            str_concat(merge->arena, first->path, " differs"));
    error_set(merge->error, "%s and %s differ, and both would be %s", place_of(merge, first),
              place_of(merge, second),
              path_join(merge->arena, merge->request->output, first->path));
    if (ours && theirs && strlist_has(theirs->vendor_files, first->path))
        return error_hint(merge->error,
                          "build %s and %s on one system, or give one of them an \"overlay:\"",
                          ours->name, theirs->name);
    return error_hint(merge->error, "rename or remove one of them");
}

static bool add_entry(Merge *merge, Entry entry)
{
    const char *place = place_of(merge, &entry);
    if (entry.type == FILE_SPECIAL && !entry.part->is_output) {
        error_set(merge->error, "%s is no file, folder or link", place);
        return error_hint(merge->error, "remove it");
    }
    Entry *earlier = map_get(&merge->by_path, entry.path);
    if (!earlier) {
        Entry *kept = arena_copy(merge->arena, &entry, sizeof entry);
        VEC_PUSH(merge->arena, &merge->entries, kept);
        map_put(merge->arena, &merge->by_path, entry.path, kept);
        return true;
    }
    if (!are_alike(merge, earlier, &entry))
        return refuse_conflict(merge, earlier, &entry);
    merge->merged->repeats += entry.type != FILE_FOLDER;
    return true;
}

// Files that no index lists come along too.
static bool walk(Merge *merge, const Part *part, const char *below, unsigned depth)
{
    Arena *arena = merge->arena;
    const char *folder = path_join(arena, part->folder, below);
    FolderEntries entries = {0};
    if (depth > MOST_DEPTH)
        return error_set(merge->error, "%s is over %d folders deep", folder, MOST_DEPTH);
    if (!folder_list(arena, folder, &entries, merge->error))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        Entry entry = {path_join(arena, below, entries.items[i].name), entries.items[i].type, part};
        if (map_get(&part->left_out, entry.path) && !map_get(&part->owners, entry.path))
            continue;
        if (!add_entry(merge, entry) ||
            (entry.type == FILE_FOLDER && !walk(merge, part, entry.path, depth + 1)))
            return false;
    }
    return true;
}

// A link is copied as a link, so a listed file that is reached through one might not arrive.
static bool check_listed(const Merge *merge, const Part *part)
{
    Arena *arena = merge->arena;
    const char *top = resolved(arena, part->folder);
    for (size_t i = 0; !part->is_output && i < part->owners.capacity; i++) {
        const char *file = part->owners.slots[i].key.data;
        if (!file)
            continue;
        const char *place = path_join(arena, part->folder, file);
        const char *target = file_link_target(arena, place);
        if (!map_get(&merge->by_path, file) || (target && path_is_absolute(target)) ||
            !path_inside(resolved(arena, place), top)) {
            error_set(merge->error, "%s is reached through a link that wouldn't survive the copy",
                      place);
            return error_hint(merge->error, "put the file or folder itself there");
        }
    }
    return true;
}

static bool copy_entry(Merge *merge, const Entry *entry)
{
    Arena *arena = merge->arena;
    const char *from = place_of(merge, entry);
    const char *to = path_join(arena, merge->request->output, entry->path);
    if (entry->part->is_output || entry->type == FILE_FOLDER)
        return true;
    strlist_push(arena, &merge->merged->copied, entry->path);
    merge->merged->copied_bytes += file_link_info(from).stamp.size;
    if (merge->request->dry_run)
        return true;
    const char *target = file_link_target(arena, from);
    return target ? file_make_link(target, to, merge->error) : file_copy(from, to, merge->error);
}

bool dist_merge(Arena *arena, const MergeRequest *request, Merged *merged, Error *error)
{
    Merge merge = {.arena = arena, .request = request, .merged = merged, .error = error};
    *merged = (Merged){0};
    if (!read_parts(&merge) || !check_one_project(&merge))
        return false;
    for (size_t i = 0; i < merge.parts.count; i++) {
        const Part *part = merge.parts.items[i];
        for (size_t j = 0; j < part->indexes.count; j++)
            if (!join_index(&merge, part, &part->indexes.items[j]))
                return false;
        if (!walk(&merge, part, "", 0) || !check_listed(&merge, part))
            return false;
    }
    // The indexes come last, so that a merge that was cut short can be run again.
    for (size_t i = 0; i < merge.entries.count; i++)
        if (!copy_entry(&merge, merge.entries.items[i]))
            return false;
    for (size_t i = 0; i < merged->indexes.count; i++) {
        const DistIndex *index = &merged->indexes.items[i];
        for (size_t j = 0; j < index->variants.count; j++)
            if (index->variants.items[j].is_common)
                warn_of_early_common(&merge, index, &index->variants.items[j]);
        if (!request->dry_run && !dist_index_write(arena, request->output, index, error))
            return false;
    }
    return true;
}
