#include "store/key.h"

#include <string.h>

void key_add(Key *key, const char *label, const char *value)
{
    buffer_add_text(&key->text, label);
    buffer_add(&key->text, ": ", 2);
    for (;;) {
        size_t plain = strcspn(value, "\\\n");
        buffer_add(&key->text, value, plain);
        if (!value[plain])
            break;
        buffer_add_text(&key->text, value[plain] == '\n' ? "\\n" : "\\\\");
        value += plain + 1;
    }
    buffer_add_char(&key->text, '\n');
}

void key_add_list(Key *key, const char *label, StrList values)
{
    for (size_t i = 0; i < values.count; i++)
        key_add(key, label, values.items[i]);
}

void key_add_digest(Key *key, const char *label, Digest digest)
{
    DigestText text = digest_text(digest);
    key_add(key, label, text.hex);
}

bool key_is_empty(const Key *key)
{
    return key->text.size == 0;
}

Digest key_digest(const Key *key)
{
    return digest_of(buffer_bytes(&key->text));
}

void key_free(Key *key)
{
    buffer_free(&key->text);
}
