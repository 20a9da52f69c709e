// variants.idx: what choosing a variant needs to know, in a form that libarchway-select can read
// with libc alone. Each line is a key and its values, with tabs between. Paths start from the
// file's own folder.
//
//   archway-variants VERSION
//   platform NAME
//   variant NAME                 the lines up to the next one are its own
//   backend NAME, toolkit VERSION, overlay NAME
//   file PATH                    one of its own files
//   need-cpu FEATURE...
//   need-jetpack RELEASE
//   need-driver VERSION          NVIDIA's, as the CUDA version that it reports
//   need-code IMAGE...           one of these must run on the GPU: see inspect/device_needs.h
//   need-file PATH...            a library, which must be at one of these paths
//   need-blas PROCESSOR...       the GPU must be one of these
//   need-data PROCESSOR PATH...  for that GPU, a file must be at one of these paths
//   end
//
// Readers that have shipped skip a key that they don't know, unless it starts with "need-": then
// they reject the variant. So the version only goes up if a line changes its meaning.
#pragma once

#include "dist/index.h"

const char *flat_index_text(Arena *arena, const DistIndex *index);
