// --set KEY=VALUE: a change to the document, before it is read as a manifest.
#pragma once

#include "document/document.h"
#include "manifest/manifest.h"

#include <limits.h>

// The line of every node that a --set brought in.
#define OVERRIDE_LINE UINT_MAX

// The document with the change made, or NULL. `root` stays as it was.
const Node *override_apply(Arena *arena, const Node *root, const char *assignment, Error *error);
