// Which image a variant is built on, and what that lacks.
#pragma once

#include "manifest/manifest.h"

typedef enum Installer {
    INSTALLER_UNKNOWN, // the manifest named the image
    INSTALLER_APT,
    INSTALLER_YUM
} Installer;

typedef struct DockerImage {
    const char *platform;  // that it runs on
    const char *label;     // "cuda-12", "jetpack-6", "cpu"
    const char *reference; // it may use `arguments`
    StrList arguments;     // NAME=DEFAULT
    Installer installer;
    const char *repository; // of yum's, that is switched off but has Ninja; or NULL
    StrList packages;       // the build's own tools
    StrList path;
} DockerImage;

bool docker_image_choose(Arena *arena, const Manifest *manifest, const Variant *variant,
                         const char *host, DockerImage *image, Error *error);
