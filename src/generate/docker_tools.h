// The layers of an image that come before Archway and the sources.
#pragma once

#include "generate/docker_images.h"

// Its build arguments, variables, packages and set-up steps, as lines of a Dockerfile.
const char *docker_tools_text(Arena *arena, const DockerImage *image, const Container *container);
// The mount that keeps pip's, uv's and Go's downloads.
extern const char DOCKER_DOWNLOADS_MOUNT[];
// Build arguments end with their stage, so a later one declares them again.
const char *docker_tools_arguments(Arena *arena, const Container *container);
