// The summary as titled tables, which the terminal and Markdown each lay out.
#pragma once

#include "report/findings.h"

typedef struct Section {
    const char *title;
    StrList heading;    // empty for a list of sentences
    const char *layout; // a letter for each column: "l" for text, "r" for a figure
    VEC(StrList) rows;
    const char *footnote; // or NULL
    const char *verbatim; // what a command printed, or NULL
} Section;

typedef VEC(Section) Sections;

Sections overview_of(const Findings *findings, size_t most_rows);
