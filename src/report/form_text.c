// The summary for a terminal, and as Markdown for a CI job's page.
#include "report/forms.h"
#include "report/overview.h"

#include <ctype.h>
#include <string.h>

enum {
    WIDTH = 100,
    MOST_COLUMNS = 8
};

// Names come from files, so their control characters must reach neither a terminal nor a table.
static char printable(char c)
{
    return (unsigned char)c < ' ' || c == 0x7f ? '?' : c;
}

static void add_plain(Buffer *out, const char *text)
{
    for (; *text; text++)
        buffer_add_char(out, printable(*text));
}

static size_t width_of(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += ((unsigned char)*text & 0xc0) != 0x80;
    return width;
}

// 0 for a column whose cells are all empty, which is left out.
static void measure_columns(const Section *section, size_t widths[MOST_COLUMNS])
{
    for (size_t c = 0; section->layout[c]; c++) {
        widths[c] = 0;
        for (size_t r = 0; r < section->rows.count; r++)
            if (width_of(section->rows.items[r].items[c]) > widths[c])
                widths[c] = width_of(section->rows.items[r].items[c]);
        if (widths[c] && section->heading.count && width_of(section->heading.items[c]) > widths[c])
            widths[c] = width_of(section->heading.items[c]);
    }
}

static void add_verbatim(Buffer *out, const char *text, const char *indent)
{
    Bytes rest = bytes_of(text);
    for (Bytes line; bytes_next_line(&rest, &line); buffer_add_char(out, '\n')) {
        buffer_add_text(out, indent);
        for (size_t i = 0; i < line.size; i++)
            buffer_add_char(out, line.data[i] == '\t' ? ' ' : printable(line.data[i]));
    }
}

static void add_text_row(Buffer *out, const Section *section, StrList row, const size_t *widths)
{
    size_t blanks = 0;
    for (size_t c = 0; c < row.count; c++) {
        if (!widths[c])
            continue;
        size_t padding = widths[c] - width_of(row.items[c]);
        blanks += 2 + (section->layout[c] == 'r' ? padding : 0);
        if (*row.items[c]) {
            buffer_format(out, "%*s", (int)blanks, "");
            add_plain(out, row.items[c]);
            blanks = 0;
        }
        blanks += section->layout[c] == 'r' ? 0 : padding;
    }
    buffer_add_char(out, '\n');
}

static void add_wrapped_item(Arena *arena, Buffer *out, const char *sentence)
{
    StrList words = str_split(arena, sentence, " ");
    size_t column = 3;
    buffer_add_text(out, "  -");
    for (size_t i = 0; i < words.count; i++) {
        if (i && column + 1 + width_of(words.items[i]) > WIDTH) {
            buffer_add_text(out, "\n   ");
            column = 3;
        }
        buffer_add_char(out, ' ');
        add_plain(out, words.items[i]);
        column += 1 + width_of(words.items[i]);
    }
    buffer_add_char(out, '\n');
}

void form_text(const Findings *findings, size_t rows, Buffer *out)
{
    Sections sections = overview_of(findings, rows);
    for (size_t i = 0; i < sections.count; i++) {
        const Section *section = &sections.items[i];
        size_t widths[MOST_COLUMNS] = {0};
        measure_columns(section, widths);
        buffer_add_text(out, i ? "\n" : "");
        add_plain(out, section->title);
        buffer_add_char(out, '\n');
        if (section->heading.count)
            add_text_row(out, section, section->heading, widths);
        for (size_t r = 0; r < section->rows.count; r++)
            if (section->rows.items[r].count == 1)
                add_wrapped_item(findings->timeline.arena, out, section->rows.items[r].items[0]);
            else
                add_text_row(out, section, section->rows.items[r], widths);
        if (section->footnote)
            buffer_format(out, "  (%s)\n", section->footnote);
        if (section->verbatim)
            add_verbatim(out, section->verbatim, "  ");
    }
}

// Escapes all that could begin markup, a link, an emoji, a formula or another cell.
static void add_escaped(Buffer *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        bool joins = c[1] && c[1] != ' ';
        bool inside_word =
            c > text && isalnum((unsigned char)c[-1]) && isalnum((unsigned char)c[1]);
        if (strchr("\\`*[]<>|&~$#@!", *c) || (*c == '_' && !inside_word) || (*c == ':' && joins) ||
            (*c == '.' && c - text >= 3 && strncmp(c - 3, "www", 3) == 0) ||
            (c == text && ispunct((unsigned char)*c)))
            buffer_add_char(out, '\\');
        buffer_add_char(out, printable(*c));
    }
}

static void add_markdown_row(Buffer *out, StrList row, const size_t *widths)
{
    for (size_t c = 0; c < row.count; c++)
        if (widths[c]) {
            buffer_add_text(out, "| ");
            add_escaped(out, row.items[c]);
            buffer_add_char(out, ' ');
        }
    buffer_add_text(out, "|\n");
}

static void add_markdown_table(Buffer *out, const Section *section)
{
    size_t widths[MOST_COLUMNS] = {0};
    measure_columns(section, widths);
    add_markdown_row(out, section->heading, widths);
    for (size_t c = 0; section->layout[c]; c++)
        if (widths[c])
            buffer_add_text(out, section->layout[c] == 'r' ? "|--:" : "|---");
    buffer_add_text(out, "|\n");
    for (size_t r = 0; r < section->rows.count; r++)
        add_markdown_row(out, section->rows.items[r], widths);
}

void form_markdown(const Findings *findings, size_t rows, Buffer *out)
{
    Sections sections = overview_of(findings, rows);
    for (size_t i = 0; i < sections.count; i++) {
        const Section *section = &sections.items[i];
        buffer_add_text(out, i ? "\n### " : "## ");
        add_escaped(out, section->title);
        buffer_add_text(out, "\n\n");
        if (section->heading.count)
            add_markdown_table(out, section);
        for (size_t r = 0; !section->heading.count && r < section->rows.count; r++) {
            buffer_add_text(out, "- ");
            add_escaped(out, strlist_join(findings->timeline.arena, section->rows.items[r], ": "));
            buffer_add_char(out, '\n');
        }
        if (section->footnote)
            buffer_format(out, "\n(%s)\n", section->footnote);
        // Indented, since no line can end such a block early.
        if (section->verbatim)
            add_verbatim(out, section->verbatim, "    ");
    }
}
