#include "gpu/arch_spelling.h"

// One word of a list: machine code, PTX, or both.
typedef struct Entry {
    CudaArch arch, source;
    bool cubin, ptx, lto;
} Entry;

typedef VEC(Entry) Entries;

static bool is_borrowed(Entry entry)
{
    return cuda_arch_compare(entry.arch, entry.source) != 0;
}

static Entries entries_of(Arena *arena, const ArchList *list)
{
    Entries entries = {0};
    for (size_t i = 0; i < list->images.count; i++) {
        CudaImage image = list->images.items[i];
        size_t at = 0;
        while (at < entries.count && (cuda_arch_compare(entries.items[at].arch, image.arch) ||
                                      cuda_arch_compare(entries.items[at].source, image.source)))
            at++;
        if (at == entries.count)
            VEC_PUSH(arena, &entries, (Entry){.arch = image.arch, .source = image.source});
        entries.items[at].cubin |= image.code == CUDA_CUBIN;
        entries.items[at].ptx |= image.code == CUDA_PTX;
        entries.items[at].lto |= image.code == CUDA_LTO;
    }
    return entries;
}

// What the tool can't say of this entry, or NULL. `*instead` is the nearest that it can.
static const char *find_loss(Arena *arena, Entry entry, ArchSpelling spelling, const char **instead)
{
    const char *name = cuda_arch_text(arena, entry.arch);
    *instead = name;
    if (entry.lto)
        return str_format(arena, "has no word for lto_%s", name);
    if (is_borrowed(entry) && spelling != SPELLING_PADDLE)
        return str_format(arena, "has no word for %s(%s)", name,
                          cuda_arch_text(arena, entry.source));
    if (entry.ptx && (spelling == SPELLING_FLASHINFER || spelling == SPELLING_PADDLE))
        return str_format(arena, "can't ask for the PTX of %s", name);
    if (spelling == SPELLING_TORCH && !entry.cubin) {
        *instead = str_concat(arena, name, "+PTX");
        return str_format(arena, "can't ask for the PTX of %s without its machine code", name);
    }
    if (spelling == SPELLING_FLASHINFER && !entry.arch.suffix && entry.arch.number >= 90) {
        *instead = str_concat(arena, name, "a");
        return str_format(arena, "would give %s a suffix", name);
    }
    *instead = str_format(arena, "%u", entry.arch.number);
    if (spelling == SPELLING_TORCH && entry.arch.suffix == 'f')
        return str_format(arena, "has no word for %s", name);
    if (spelling == SPELLING_PADDLE && (entry.arch.suffix || entry.source.suffix))
        return str_format(arena, "would read %s as %s", name, *instead);
    return NULL;
}

static const char *spell(Arena *arena, Entry entry, ArchSpelling spelling)
{
    const char *name = cuda_arch_text(arena, entry.arch);
    if (spelling == SPELLING_CMAKE)
        return str_concat(arena, name, !entry.ptx ? "-real" : entry.cubin ? "" : "-virtual");
    if (spelling == SPELLING_PADDLE)
        return is_borrowed(entry) ? str_format(arena, "%s(%u)", name, entry.source.number) : name;
    return str_format(arena, "%u.%u%s%s", entry.arch.number / 10, entry.arch.number % 10,
                      (char[]){entry.arch.suffix, 0}, entry.ptx ? "+PTX" : "");
}

const char *arch_list_spell(Arena *arena, const ArchList *list, ArchSpelling spelling, Error *error)
{
    static const char *const SETTINGS[] = {"CMAKE_CUDA_ARCHITECTURES", "TORCH_CUDA_ARCH_LIST",
                                           "FLASHINFER_CUDA_ARCH_LIST", "Paddle's CUDA_ARCH_BIN"};
    Entries entries = entries_of(arena, list);
    StrList words = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const char *instead;
        const char *loss = find_loss(arena, entries.items[i], spelling, &instead);
        if (loss) {
            error_usage(error, "%s %s", SETTINGS[spelling], loss);
            error_hint(error, "list %s in its place under \"archs:\"", instead);
            return NULL;
        }
        strlist_push(arena, &words, spell(arena, entries.items[i], spelling));
    }
    return strlist_join(arena, words, spelling == SPELLING_CMAKE ? ";" : " ");
}
