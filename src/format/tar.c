#include "format/tar.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    BLOCK_SIZE = 512,
    EXTENDED_HEADER = 'x'
};

typedef struct Header {
    char name[100], mode[8], user[8], group[8], size[12], time[12], checksum[8], type;
    char target[100], magic[6], version[2], user_name[32], group_name[32], major[8], minor[8];
    char prefix[155], unused[12];
} Header;

_Static_assert(sizeof(Header) == BLOCK_SIZE, "a header is one block");

static const char ZEROS[2 * BLOCK_SIZE];
static const uint64_t LARGEST_SIZE = (1ULL << 33) - 1;

static void set_octal(char *field, size_t size, uint64_t number)
{
    for (size_t i = size - 1; i-- > 0; number >>= 3)
        field[i] = (char)('0' + (number & 7));
    field[size - 1] = '\0';
}

static void set_text(char *field, size_t size, const char *text)
{
    size_t length = strlen(text);
    memcpy(field, text, length < size ? length : size);
}

static void add_block(Buffer *out, const TarEntry *entry, char type)
{
    Header header = {.type = type, .magic = "ustar", .version = {'0', '0'}};
    set_text(header.name, sizeof header.name, entry->name);
    set_text(header.target, sizeof header.target, entry->target ? entry->target : "");
    set_octal(header.mode, sizeof header.mode, entry->mode);
    set_octal(header.user, sizeof header.user, 0);
    set_octal(header.group, sizeof header.group, 0);
    set_octal(header.size, sizeof header.size, entry->size > LARGEST_SIZE ? 0 : entry->size);
    set_octal(header.time, sizeof header.time, entry->time);
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const unsigned char *)&header)[i];
    set_octal(header.checksum, sizeof header.checksum - 1, sum);
    buffer_add(out, &header, sizeof header);
}

// "LENGTH KEY=VALUE\n", where the length counts its own digits.
static void add_record(Buffer *records, const char *key, const char *value)
{
    size_t rest = strlen(key) + strlen(value) + 3, length = rest;
    while (length != rest + (size_t)snprintf(NULL, 0, "%zu", length))
        length++;
    buffer_format(records, "%zu %s=%s\n", length, key, value);
}

void tar_add_header(Buffer *out, const TarEntry *entry)
{
    Buffer records = {0};
    if (strlen(entry->name) > sizeof((Header){0}.name))
        add_record(&records, "path", entry->name);
    if (entry->target && strlen(entry->target) > sizeof((Header){0}.target))
        add_record(&records, "linkpath", entry->target);
    if (entry->size > LARGEST_SIZE) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRIu64, entry->size);
        add_record(&records, "size", digits);
    }
    if (records.size) {
        TarEntry extended = {.name = "PaxHeader", .mode = 0644, .size = records.size};
        add_block(out, &extended, EXTENDED_HEADER);
        buffer_add_bytes(out, buffer_bytes(&records));
        buffer_add_bytes(out, tar_padding(records.size));
    }
    buffer_free(&records);
    add_block(out, entry, (char)entry->type);
}

Bytes tar_padding(uint64_t size)
{
    return (Bytes){ZEROS, (BLOCK_SIZE - size % BLOCK_SIZE) % BLOCK_SIZE};
}

Bytes tar_end(void)
{
    return (Bytes){ZEROS, sizeof ZEROS};
}
