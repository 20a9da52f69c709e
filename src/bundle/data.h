// The data files that a library reads from beside itself, such as rocBLAS's kernels.
#pragma once

#include "bundle/search.h"

// Adds those of every library in the search's bundle, and fills in its `blas_targets`.
bool bundle_add_data(Search *search, Error *error);
