// What the shells' completion scripts ask at each Tab: `archway __complete WORD... PARTIAL`.
//
// The words are those after "archway", up to the cursor. The answer's first line says what may
// stand there: "files", "folders", "command N" (the words from number N on, counting from 1, are
// another program's), or "words". That is followed by a line "WORD<tab>DESCRIPTION" for each one
// that starts with PARTIAL. In "--flag=PARTIAL" the answer is about the part after the "=".
#pragma once

#include "cli/cli.h"

#define COMPLETE_WORD "__complete"

int complete_main(Arena *arena, StrList words);
