// A terminal's escape sequences in compiler messages.
#pragma once

#include "base/buffer.h"

// Removes colours and hyperlinks, in place.
void escapes_strip(Buffer *text);
