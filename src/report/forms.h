// The forms of a report. Each appends to `out`.
#pragma once

#include "format/json_text.h"
#include "report/findings.h"

enum {
    REPORT_JSON_VERSION = 1
};

// Each table has at most `rows` rows.
void form_text(const Findings *findings, size_t rows, Buffer *out);
void form_markdown(const Findings *findings, size_t rows, Buffer *out);
// It lists at most `files` files.
json_t *form_json(const Findings *findings, size_t files);
// Chrome's trace format, which Perfetto opens.
void form_trace(const Findings *findings, Buffer *out);
// One page that needs nothing else.
void form_html(const Findings *findings, Buffer *out);
