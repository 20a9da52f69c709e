#include "document/syntax.h"

#include "document/text.h"

#include <string.h>

Position syntax_position(yaml_mark_t mark)
{
    return (Position){(unsigned)mark.line + 1, (unsigned)mark.column + 1};
}

bool syntax_refuse_tag(Position at, Error *error)
{
    position_error(error, at, "YAML reads a leading \"!\" as a tag");
    return error_hint(error, "put an exclusion in quotes, as in \"!src/old.c\"");
}

bool syntax_check_characters(Bytes source, Position at, Error *error)
{
    static const char *const lookalikes[][3] = {
        {"\u00a0", "a no-break space", "type an ordinary space"},
        {"\u200b", "a zero-width space", "remove it"},
        {"\u201c", "a curly quote", "type a straight one"},
        {"\u2018", "a curly quote", "type a straight one"},
        {"\u2013", "an en dash", "type a hyphen, or put the value in quotes"},
    };
    for (size_t i = 0; i < COUNT_OF(lookalikes); i++) {
        const char *found = bytes_find(source, lookalikes[i][0]);
        if (!found)
            continue;
        Cursor cursor = cursor_start(source);
        cursor.at = at;
        cursor_move_to(&cursor, found);
        position_error(error, cursor.at, "this character is %s", lookalikes[i][1]);
        return error_hint(error, "%s", lookalikes[i][2]);
    }
    return true;
}

// libyaml often stumbles only on the line after such a character.
static bool check_nearby_characters(Bytes text, unsigned line, Error *error)
{
    Cursor first = cursor_start(text);
    cursor_seek(&first, (Position){line - 1, 1});
    Cursor last = first;
    cursor_seek(&last, (Position){line + 1, 1});
    return syntax_check_characters((Bytes){first.next, (size_t)(last.next - first.next)}, first.at,
                                   error);
}

static bool explain_bytes(const yaml_parser_t *yaml, Bytes text, Error *error)
{
    Cursor cursor = cursor_start(text);
    size_t offset = yaml->problem_offset;
    // A broken sequence is noticed at the byte after its start.
    if (strstr(yaml->problem, "trailing") && offset)
        offset--;
    cursor_move_to(&cursor, text.data + offset);
    if (strstr(yaml->problem, "control")) {
        position_error(error, cursor.at, "a control character (U+%04X) isn't allowed",
                       (unsigned)yaml->problem_value);
        return error_hint(error, "remove it");
    }
    position_error(error, cursor.at, "this isn't UTF-8 text");
    return error_hint(error, "save the file as UTF-8");
}

// The place of a tab in the line's indentation, or column 0.
static Position find_leading_tab(Bytes text, unsigned line)
{
    Cursor cursor = cursor_start(text);
    cursor_seek(&cursor, (Position){line, 1});
    size_t spaces = strspn(cursor.next, " ");
    return (Position){line, cursor.next[spaces] == '\t' ? (unsigned)spaces + 1 : 0};
}

static const char *likely_fix(const char *context, const char *problem, char found)
{
    if (found == '`')
        return "remove the backticks, or put the value in quotes";
    if (found == '\t')
        return "use a space in place of the tab";
    if (strstr(context, "flow") && found && strchr("{[?", found))
        return "inside [ ] and { }, put a value in quotes if it has one of { } [ ] , ?";
    if (strstr(context, "flow"))
        return "look for a missing comma or closing bracket";
    if (strstr(problem, "escape") || strstr(problem, "hexdecimal"))
        return "inside double quotes a backslash starts an escape; use single quotes";
    if (strstr(context, "quoted"))
        return "close the quote";
    if (strstr(problem, "mapping values"))
        return "check the indentation, and put a value in quotes if it has \": \"";
    if (strstr(context, "simple key"))
        return "write \"key: value\", with a space after the colon";
    if (strstr(problem, "cannot start"))
        return "put the value in quotes";
    return "check the indentation: the keys of one mapping start in the same column";
}

bool syntax_explain(const yaml_parser_t *yaml, Bytes text, Error *error)
{
    if (!yaml->problem)
        return position_error(error, (Position){1, 1}, "out of memory");
    if (yaml->error == YAML_READER_ERROR)
        return explain_bytes(yaml, text, error);

    const char *context = yaml->context ? yaml->context : "";
    Position start = syntax_position(yaml->context_mark);
    Position at = syntax_position(yaml->problem_mark);
    Position tab = find_leading_tab(text, at.line);
    if (tab.column && !strstr(context, "flow")) {
        position_error(error, tab, "YAML doesn't allow tabs in indentation");
        return error_hint(error, "indent with spaces");
    }
    if (!check_nearby_characters(text, at.line, error))
        return false;
    if (strstr(context, "scanning an alias")) {
        position_error(error, start, "YAML reads a leading \"*\" as an alias");
        return error_hint(error, "put a pattern in quotes, as in \"*.c\"");
    }
    if (strstr(context, " tag") || strstr(yaml->problem, "tag handle"))
        return syntax_refuse_tag(start, error);

    Cursor cursor = cursor_start(text);
    cursor_seek(&cursor, at);
    // These are noticed only on a later line.
    bool unfinished = strstr(context, "simple key") || strstr(yaml->problem, "end of stream");
    if (!unfinished && strstr(context, "flow") && start.line != at.line)
        position_error(error, at, "invalid YAML: %s in what starts at %u:%u", yaml->problem,
                       start.line, start.column);
    else
        position_error(error, unfinished ? start : at, "invalid YAML: %s", yaml->problem);
    return error_hint(error, "%s", likely_fix(context, yaml->problem, *cursor.next));
}
