// Lists of CUDA architectures: read from any tool's spelling, written as nvcc's flags.
#pragma once

#include "base/error.h"
#include "gpu/cuda_arch.h"

// One piece of device code in an object.
typedef struct CudaImage {
    CudaCode code;
    CudaArch arch;
    CudaArch source; // the compute_NN it is made from; differs from `arch` in Paddle's 86(80)
    size_t origin;   // where it was first named: see arch_list_parse
} CudaImage;

// A word whose meaning depends on the toolkit or the machine.
typedef struct ArchSet {
    const char *name; // "all", "all-major", "native", or a family such as "ampere"
    bool ptx;         // for the highest member, beside machine code for each
    size_t origin;
} ArchSet;

// A zeroed ArchList is empty.
typedef struct ArchList {
    VEC(CudaImage) images; // sorted by architecture, then code; each once
    VEC(ArchSet) sets;     // none are left after arch_list_expand
} ArchList;

// Adds what `text` names. An entry's origin is `base` plus its offset in the text.
// These three set `*fault` to the origin of the entry that an error is about.
bool arch_list_parse(Arena *arena, ArchList *list, const char *text, size_t base, size_t *fault,
                     Error *error);
// Refuses what no nvcc builds into one object, such as 100 beside 100f.
bool arch_list_check(Arena *arena, const ArchList *list, size_t *fault, Error *error);
// Replaces the sets by their members, and checks that the toolkit builds every image.
// `others` are the other installed toolkits, for the hint.
bool arch_list_expand(Arena *arena, const ArchList *list, const CudaSupport *toolkit,
                      const CudaSupport *others, size_t other_count, ArchList *expanded,
                      size_t *fault, Error *error);

void arch_list_add(Arena *arena, ArchList *list, CudaImage image);
// Whether expanding needs CudaSupport.native.
bool arch_list_wants_native(const ArchList *list);

// The rest take an expanded list.

// Whether it has PTX that later GPUs can run, which `a` and `f` PTX is not.
bool arch_list_has_ptx(const ArchList *list);
// Whether it has LTO code, which needs relocatable device code and a device link.
bool arch_list_has_lto(const ArchList *list);
// One "--generate-code=..." argument per virtual architecture.
StrList arch_list_compile_flags(Arena *arena, const ArchList *list);
// The same for a link, where LTO code becomes machine code under -dlto.
StrList arch_list_link_flags(Arena *arena, const ArchList *list);
// Words that arch_list_parse reads back: "80", "90+PTX", "75-virtual", "86(80)", "lto_90".
StrList arch_list_words(Arena *arena, const ArchList *list);
