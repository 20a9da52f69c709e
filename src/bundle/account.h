// What a bundle holds and leaves out, and why, for people and for --json.
#pragma once

#include "bundle/bundle.h"
#include "format/json_text.h"

typedef struct AccountFile {
    const char *path, *source;
    const char *role;   // as bundle_role_name gives it, or "link"
    const char *reason; // "needed by app"
    uint64_t size;
} AccountFile;

typedef struct AccountOutsider {
    const char *name;
    BundleVerdict verdict;
    StrList users;
} AccountOutsider;

typedef struct Account {
    VEC(AccountFile) files;
    VEC(AccountOutsider) outsiders;
} Account;

// Paths start with `folder`.
Account account_of(Arena *arena, const Bundle *bundle, const char *folder);
// A line for each, which starts with `prefix`.
void account_write_text(Arena *arena, const Account *account, const char *prefix, Buffer *out);
// Sets "files" and "outside" in the object.
void account_write_json(const Account *account, json_t *object);
