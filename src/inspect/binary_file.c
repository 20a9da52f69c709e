#include "inspect/binary_file.h"

#include "format/elf_dynamic.h"
#include "format/endian.h"
#include "format/fatbin.h"
#include "format/pe.h"
#include "inspect/device.h"

// What the host code registers with the CUDA runtime: u32 magic, u32 version, and two pointers,
// of which the first is to a container.
enum {
    WRAPPER_SIZE = 24,
    WRAPPER_MAGIC = 0x466243b1,
    WRAPPER_OF_DEVICE_LINK = 2,
    WRAPPER_POINTER = 8,
    RELA_SIZE = 24,
    SYMBOL_SIZE = 24
};

static bool is_link_wrapper(const char *record)
{
    return endian_u32(record) == WRAPPER_MAGIC && endian_u32(record + 4) == WRAPPER_OF_DEVICE_LINK;
}

// Where a wrapper points, from the start of `code`. Some linkers leave that to a relocation.
static uint64_t wrapper_target(const Elf *elf, const ElfSection *wrappers, size_t at,
                               const ElfSection *code)
{
    bool object = elf->type == ELF_TYPE_OBJECT;
    uint64_t pointer = endian_u64(wrappers->content.data + at + WRAPPER_POINTER);
    const ElfSection *table = elf_find_section(elf, object ? ".rela.nvFatBinSegment" : ".rela.dyn");
    for (size_t i = 0; !pointer && table && i + RELA_SIZE <= table->content.size; i += RELA_SIZE)
        if (endian_u64(table->content.data + i) == wrappers->address + at + WRAPPER_POINTER)
            pointer = endian_u64(table->content.data + i + 16);
    return pointer - code->address;
}

static LinkedStarts elf_linked_starts(Arena *scratch, const Elf *elf, const ElfSection *code)
{
    LinkedStarts starts = {0};
    const ElfSection *wrappers = elf_find_section(elf, ".nvFatBinSegment");
    for (size_t at = 0; wrappers && at + WRAPPER_SIZE <= wrappers->content.size; at += 8) {
        if (!is_link_wrapper(wrappers->content.data + at))
            continue;
        uint64_t offset = wrapper_target(elf, wrappers, at, code);
        if (offset < code->content.size)
            VEC_PUSH(scratch, &starts, code->content.data + offset);
    }
    return starts;
}

static bool read_elf_section(Arena *arena, Arena *scratch, const Elf *elf,
                             const ElfSection *section, InspectedFile *file, Error *error)
{
    OffloadId id;
    if (str_equal(section->name, ".nv_fatbin"))
        return device_read_fatbins(arena, section->content, CONTAINER_WHOLE,
                                   elf_linked_starts(scratch, elf, section), file, error);
    if (fatbin_is_section(section->name))
        return device_read_fatbins(arena, section->content, CONTAINER_RELOCATABLE,
                                   (LinkedStarts){0}, file, error);
    if (offload_bundle_is_section(section->name))
        return device_read_bundles(arena, section->content, file, error);
    if (offload_bundle_section_id(scratch, section->name, &id))
        device_add_bitcode(arena, id, section->size, file);
    file->code_elsewhere |= str_equal(section->name, ".rocm_kpack_ref");
    return true;
}

// Each of these libraries has one function that all its users call.
static bool defines_vendor_entry(const Elf *elf)
{
    static const char *const entries[] = {
        "cublasCreate_v2", "cublasLtCreate",        "cudnnCreate",
        "cufftCreate",     "curandCreateGenerator", "cusolverDnCreate",
        "cusparseCreate",  "ncclCommInitRank",      NULL};
    const ElfSection *table = elf_find_section(elf, ".symtab");
    table = table ? table : elf_find_section(elf, ".dynsym");
    if (!table || table->link >= elf->section_count)
        return false;
    // The table can have a million entries, so they are read in place.
    for (size_t at = 0; at + SYMBOL_SIZE <= table->content.size; at += SYMBOL_SIZE) {
        const char *symbol = table->content.data + at;
        if ((symbol[4] & 0xf) != ELF_SYMBOL_FUNCTION || !endian_u16(symbol + 6))
            continue;
        const char *name = bytes_string(elf->sections[table->link].content, endian_u32(symbol));
        if (name && *name != '_' && str_among(name, entries))
            return true;
    }
    return false;
}

static bool read_elf(Arena *arena, Arena *scratch, Bytes content, InspectedFile *file, Error *error)
{
    Elf elf;
    if (!elf_read(scratch, content, &elf, error))
        return false;
    if (elf.machine == ELF_MACHINE_CUDA) {
        device_read_cubin(arena, content, &elf, file);
        return true;
    }
    if (elf.machine == ELF_MACHINE_AMDGPU) {
        device_read_code_object(arena, content, &elf, file);
        return true;
    }
    if (!elf_read_facts(arena, content, &elf, &file->facts, error))
        return false;
    for (size_t i = 0; i < elf.section_count; i++)
        if (!read_elf_section(arena, scratch, &elf, &elf.sections[i], file, error))
            return error_prefix(error, "%s", elf.sections[i].name);
    file->has_vendor_code = file->containers.count > 1 && defines_vendor_entry(&elf);
    return true;
}

static LinkedStarts pe_linked_starts(Arena *scratch, const Pe *pe, const PeSection *code)
{
    LinkedStarts starts = {0};
    for (size_t i = 0; i < pe->section_count; i++) {
        Bytes wrappers = pe->sections[i].content;
        if (!str_starts(pe->sections[i].name, ".nvFatBi"))
            continue;
        for (size_t at = 0; at + WRAPPER_SIZE <= wrappers.size; at += 8) {
            uint64_t offset =
                endian_u64(wrappers.data + at + WRAPPER_POINTER) - pe->base - code->address;
            if (is_link_wrapper(wrappers.data + at) && offset < code->content.size)
                VEC_PUSH(scratch, &starts, code->content.data + offset);
        }
    }
    return starts;
}

static bool read_pe_section(Arena *arena, Arena *scratch, const Pe *pe, const PeSection *section,
                            InspectedFile *file, Error *error)
{
    OffloadId id;
    if (str_starts(section->name, ".nv_fatb"))
        return device_read_fatbins(arena, section->content, CONTAINER_WHOLE,
                                   pe_linked_starts(scratch, pe, section), file, error);
    if (str_starts(section->name, "__nv_rel"))
        return device_read_fatbins(arena, section->content, CONTAINER_RELOCATABLE,
                                   (LinkedStarts){0}, file, error);
    if (offload_bundle_is_section(section->name))
        return device_read_bundles(arena, section->content, file, error);
    if (offload_bundle_section_id(scratch, section->name, &id))
        device_add_bitcode(arena, id, section->content.size, file);
    return true;
}

static bool read_pe(Arena *arena, Arena *scratch, Bytes content, InspectedFile *file, Error *error)
{
    Pe pe;
    if (!pe_read(scratch, content, &pe, error) || !pe_read_facts(arena, &pe, &file->facts, error))
        return false;
    for (size_t i = 0; i < pe.section_count; i++)
        if (!read_pe_section(arena, scratch, &pe, &pe.sections[i], file, error))
            return error_prefix(error, "%s", pe.sections[i].name);
    return true;
}

bool binary_file_recognises(Bytes start)
{
    return binary_format(start) != BINARY_NONE || fatbin_has_magic(start) ||
           offload_bundle_has_magic(start) || device_is_ptx(start);
}

static bool read_any(Arena *arena, Arena *scratch, Bytes content, InspectedFile *file, Error *error)
{
    if (elf_has_magic(content))
        return read_elf(arena, scratch, content, file, error);
    if (pe_has_magic(content))
        return read_pe(arena, scratch, content, file, error);
    if (fatbin_has_magic(content))
        return device_read_fatbins(arena, content, CONTAINER_WHOLE, (LinkedStarts){0}, file, error);
    if (offload_bundle_has_magic(content))
        return device_read_bundles(arena, content, file, error);
    return device_read_ptx(arena, content, file, error);
}

bool binary_file_read(Arena *arena, Bytes content, InspectedFile *file, Error *error)
{
    Arena scratch = {0};
    file->size = content.size;
    bool done = read_any(arena, &scratch, content, file, error);
    device_settle_drivers(file);
    arena_free(&scratch);
    return done;
}
