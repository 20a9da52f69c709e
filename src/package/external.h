// Libraries that another Python package supplies: PyTorch's, NVIDIA's, or any that is named.
#pragma once

#include "package/wheel.h"

typedef struct Supply {
    const char *pattern; // of libraries' names
    const char *folder; // from site-packages; NULL for NVIDIA's, where it depends on CUDA's version
    const char *package;                // as it was asked for, maybe with a version: "torch==2.9.1"
    const struct NvidiaPackage *nvidia; // or NULL
} Supply;

typedef struct Externals {
    Wheel *wheel;
    VEC(Supply) supplies;
    StrList sites; // folders of installed packages
    bool asked_python;
} Externals;

bool external_start(Externals *externals, Wheel *wheel, Error *error);
// NULL if no package supplies it.
const Supply *external_find(const Externals *externals, const char *library);
// Adds the package to the wheel's requirements, and gives the library's folder.
bool external_use(Externals *externals, const Supply *supply, const char *library,
                  const char **folder, Error *error);
