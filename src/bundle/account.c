#include "bundle/account.h"

#include "base/path.h"
#include "base/units.h"

Account account_of(Arena *arena, const Bundle *bundle, const char *folder)
{
    Account account = {0};
    for (size_t i = 0; i < bundle->files.count; i++) {
        const BundleFile *file = bundle->files.items[i];
        VEC_PUSH(arena, &account.files,
                 (AccountFile){path_join(arena, folder, file->path), file->source,
                               bundle_role_name(file->role), bundle_reason(arena, file),
                               file->size});
    }
    for (size_t i = 0; i < bundle->outsiders.count; i++) {
        const BundleOutsider *outsider = &bundle->outsiders.items[i];
        AccountOutsider entry = {.name = outsider->name, .verdict = outsider->verdict};
        for (size_t j = 0; j < outsider->users.count; j++)
            strlist_push_unique(arena, &entry.users, outsider->users.items[j]->name);
        VEC_PUSH(arena, &account.outsiders, entry);
    }
    return account;
}

// Names come from the files, so their control characters must not reach a terminal.
static void add_line(Buffer *out, const char *prefix, const char *text)
{
    buffer_add_text(out, prefix);
    for (; *text; text++)
        buffer_add(out, (unsigned char)*text < ' ' || *text == 0x7f ? "?" : text, 1);
    buffer_add_char(out, '\n');
}

void account_write_text(Arena *arena, const Account *account, const char *prefix, Buffer *out)
{
    for (size_t i = 0; i < account->files.count; i++) {
        const AccountFile *file = &account->files.items[i];
        const char *line = str_format(arena, "%s: %s", file->path, file->reason);
        if (file->size)
            line = str_format(arena, "%s (%s, from %s)", line, size_text(arena, file->size),
                              file->source);
        add_line(out, prefix, line);
    }
    for (size_t i = 0; i < account->outsiders.count; i++) {
        const AccountOutsider *outsider = &account->outsiders.items[i];
        add_line(out, prefix,
                 str_format(arena, "not shipped: %s %s (needed by %s)", outsider->name,
                            bundle_verdict_text(outsider->verdict),
                            strlist_join(arena, outsider->users, ", ")));
    }
}

void account_write_json(const Account *account, json_t *object)
{
    json_t *files = json_array(), *outside = json_array();
    for (size_t i = 0; i < account->files.count; i++) {
        const AccountFile *file = &account->files.items[i];
        json_array_append_new(
            files, json_pack("{s:o, s:o, s:s, s:o, s:I}", "path", json_of_text(file->path),
                             "source", json_of_text(file->source), "role", file->role, "reason",
                             json_of_text(file->reason), "size", (json_int_t)file->size));
    }
    for (size_t i = 0; i < account->outsiders.count; i++) {
        const AccountOutsider *outsider = &account->outsiders.items[i];
        json_array_append_new(outside,
                              json_pack("{s:o, s:s, s:o}", "name", json_of_text(outsider->name),
                                        "why", bundle_verdict_name(outsider->verdict), "needed_by",
                                        json_of_texts(outsider->users)));
    }
    json_object_set_new(object, "files", files);
    json_object_set_new(object, "outside", outside);
}
