// The container build for a manifest.
#pragma once

#include "manifest/manifest.h"

#define DOCKER_FIRST_WORDS "# Written by `archway dockerfile`"
// Archway for the images, in a folder for each platform, and where they get it.
#define DOCKER_KIT_FOLDER ".archway/container"
#define DOCKER_KIT_PLACE "/opt/archway"

typedef VEC(const Variant *) DockerVariants;

typedef struct Dockerfile {
    const char *text;
    StrList platforms; // that its stages run on
} Dockerfile;

// `host` is the builder's own platform. Nothing is written.
bool docker_describe(Arena *arena, const Manifest *manifest, DockerVariants variants,
                     const char *host, Dockerfile *dockerfile, Error *error);

// Copies the running Archway into `folder`, with the loader and libraries that it runs on. Once at
// DOCKER_KIT_PLACE it works in any image for this CPU, whatever glibc that has.
bool docker_kit_write(Arena *arena, const char *folder, Error *error);
