// Platforms, and the words of `only:` and `when:` that pick variants.
#pragma once

#include "manifest/manifest.h"

// "linux-amd64" for that, "Linux-x86_64" or "linux/amd64". NULL when it is no known platform.
const char *platform_parse(Arena *arena, const char *text);
// The two halves of "linux-amd64".
const char *platform_os(const char *platform);
const char *platform_cpu(const char *platform);

// Refuses a word that is no OS, CPU, platform or back end, and matches no variant's name.
bool selector_check(Arena *arena, Word selector, const Manifest *manifest, Error *error);
