// Whether a variant's files keep its promises: its architectures, its toolkit and `glibc:`.
// This is part of the remembered step that publishes them, so unchanged files are not read again
// and files that fail never reach dist/.
#pragma once

#include "build/plan.h"

// A file of any kind: a binary, an archive, a wheel or a folder. Others are passed over.
typedef struct CheckedFile {
    const char *path;
    const char *name;         // for messages
    const TargetPlan *target; // that made it; NULL for a library that is only shipped along
} CheckedFile;

typedef VEC(CheckedFile) CheckedFiles;

// The step's inputs, each with the target that made it.
CheckedFiles checks_of_inputs(Step *step, const VariantPlan *variant);
// All that the verdict depends on, apart from the files' content.
void checks_add_key(Step *step, const VariantPlan *variant);
// `files` are all of the variant's. Fails the step if one breaks a promise, and adds warnings to
// its messages.
bool checks_run(Step *step, const VariantPlan *variant, CheckedFiles files);
