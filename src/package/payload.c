#include "package/payload.h"

#include "base/map.h"
#include "base/path.h"
#include "format/json_text.h"
#include "package/payload_header.h"

typedef struct Payload {
    const char *name; // without ".gz"
    const char *source;
    StrList variants;
    bool vendor;

    FileInfo info;
    Digest digest;
    FileStream *stream;
} Payload;

typedef struct Payloads {
    VEC(Payload *) list;
    Map by_name;
} Payloads;

static Payload *find_or_add(Arena *arena, Payloads *payloads, const char *name, const char *source)
{
    Payload *payload = map_get(&payloads->by_name, name);
    if (!payload) {
        payload = ARENA_NEW(arena, Payload);
        *payload = (Payload){.name = name, .source = source};
        map_put(arena, &payloads->by_name, name, payload);
        VEC_PUSH(arena, &payloads->list, payload);
    }
    return payload;
}

// Names are those of the platform's folder with every overlay copied over it.
static bool add_variant(PackageRun *run, const Release *release, const DistVariant *variant,
                        Payloads *payloads, Error *error)
{
    Arena *arena = run->arena;
    StrList files =
        run->options->without_vendor ? variant->files : dist_variant_files(arena, variant);
    for (size_t i = 0; i < files.count; i++) {
        const char *installed =
            dist_installed_path(arena, release->platform, variant, files.items[i]);
        const char *name = path_inside(installed, release->platform);
        const char *source = path_join(arena, release->dist, files.items[i]);
        if (!name || !*name) {
            error_set(error, "%s lies outside its platform's folder, so it can't be a payload",
                      source);
            return error_hint(error, "change its target's \"output\"");
        }
        Payload *payload = find_or_add(arena, payloads, name + 1, source);
        payload->vendor = i >= variant->files.count;
        strlist_push_unique(arena, &payload->variants, variant->name);
    }
    return true;
}

static bool list_payloads(PackageRun *run, const Release *release, Payloads *payloads, Error *error)
{
    for (size_t i = 0; i < release->index.variants.count; i++)
        if (!add_variant(run, release, &release->index.variants.items[i], payloads, error))
            return false;
    const ItemTree *tree = &release->trees.items[0];
    for (size_t i = 0; !release->platform && i < tree->items.count; i++) {
        const Item *item = &tree->items.items[i];
        if (item->type != FILE_FOLDER)
            find_or_add(run->arena, payloads, item->name, item->path);
    }
    return true;
}

static bool start_payload(PackageRun *run, Payload *payload, const char *folder, Error *error)
{
    payload->info = file_info(payload->source);
    if (payload->info.type != FILE_REGULAR)
        return error_set(error, "%s is not a file, so it can't be a payload", payload->source);
    const char *path = str_format(run->arena, "%s/%s.gz", folder, payload->name);
    payload->stream = packing_file_stream(run, path, CODEC_GZIP);
    Hasher hasher;
    hasher_start(&hasher);
    bool fed = packing_feed(run, &payload->stream->stream, payload->source,
                            payload->info.stamp.size, &hasher, error);
    packer_end(run->packer, &payload->stream->stream);
    payload->digest = hasher_finish(&hasher);
    return fed;
}

static bool write_index(Arena *arena, const Release *release, const Payloads *payloads,
                        const char *folder, Error *error)
{
    json_t *files = json_array();
    for (size_t i = 0; i < payloads->list.count; i++) {
        const Payload *payload = payloads->list.items[i];
        json_array_append_new(files, json_pack("{s:o, s:I, s:s, s:b, s:b, s:o}", "path",
                                               json_of_text(payload->name), "size",
                                               (json_int_t)payload->info.stamp.size, "sha256",
                                               digest_text(payload->digest).hex, "executable",
                                               payload->info.executable, "vendor", payload->vendor,
                                               "variants", json_of_texts(payload->variants)));
    }
    Buffer text = {0};
    json_add_line(&text, json_pack("{s:i, s:o, s:o, s:o}", "version", PAYLOAD_INDEX_VERSION,
                                   "project", json_of_text(release->name), "platform",
                                   json_of_text(release->platform), "files", files));
    bool written =
        file_write(path_join(arena, folder, PAYLOAD_INDEX_NAME), buffer_bytes(&text), error);
    buffer_free(&text);
    return written;
}

DistIndex payload_variants(Arena *arena, const DistIndex *index)
{
    DistIndex own = {.platform = index->platform,
                     .project = index->project,
                     .project_version = index->project_version};
    for (size_t i = 0; i < index->variants.count; i++)
        if (!index->variants.items[i].is_common)
            VEC_PUSH(arena, &own.variants, index->variants.items[i]);
    return own;
}

static bool write_payloads(PackageRun *run, Release *release, Error *error)
{
    release->index = payload_variants(run->arena, &release->index);
    const char *name = release->platform ? release->platform : release->stem, *folder;
    StagedPackage package = {path_join(run->arena, PACKAGE_PAYLOADS, name), PAYLOAD_INDEX_NAME};
    Payloads payloads = {0};
    if (!list_payloads(run, release, &payloads, error) ||
        !packing_stage(run, package, &folder, error))
        return false;
    if (!folder)
        return true;
    bool written = true;
    for (size_t i = 0; written && i < payloads.list.count; i++)
        written = start_payload(run, payloads.list.items[i], folder, error);
    packer_drain(run->packer);
    for (size_t i = 0; written && i < payloads.list.count; i++)
        written = packing_finish_file(run, payloads.list.items[i]->stream, error);
    // The index of variants stays plain, so that one can be chosen before anything is unpacked.
    return written &&
           (!release->platform || dist_index_write(run->arena, path_folder(run->arena, folder),
                                                   &release->index, error)) &&
           write_index(run->arena, release, &payloads, folder, error) &&
           payload_header_write(run->arena, folder, error);
}

bool package_payloads(PackageRun *run, Error *error)
{
    Releases releases = {0};
    bool written = contents_read(run, &releases, error);
    for (size_t i = 0; written && i < releases.count; i++)
        written = write_payloads(run, &releases.items[i], error);
    return written;
}
