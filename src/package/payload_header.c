#include "package/payload_header.h"

#include "base/path.h"
#include "os/folder.h"
#include "package/packing.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char OPENING[] =
    "/* Written by archway package. Include it in one source file, and name this folder with -I:\n"
    "   the assembler reads the files from there. */\n"
    "#include <archway_unpack.h>\n\n"
    "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n";
static const char CLOSING[] = "    {NULL, NULL, 0}\n};\n\n#ifdef __cplusplus\n}\n#endif\n";

typedef struct Header {
    Arena *arena;
    Buffer data, table;
    size_t count;
} Header;

// C and the assembler both read octal escapes.
static const char *escaped(Arena *arena, const char *name, const char *backslash)
{
    Buffer text = {0};
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        if (*c < 0x80 && (isalnum(*c) || strchr("/._-", *c)))
            buffer_format(&text, "%c", *c);
        else
            buffer_format(&text, "%s%03o", backslash, *c);
    }
    const char *result = str_copy(arena, buffer_text(&text));
    buffer_free(&text);
    return result;
}

static bool add_file(Header *header, const char *path, const char *name, Error *error)
{
    // With the digest in the text, tools that don't follow .incbin still see every change.
    Digest digest;
    if (!packing_digest_file(path, &digest, error))
        return false;
    const char *symbol = str_format(header->arena, "archway_payload_%zu_%.16s", header->count++,
                                    digest_text(digest).hex);
    uint64_t size = file_info(path).stamp.size;
    // Global but hidden: link-time optimisation may put the bytes and the table in two objects.
    buffer_format(&header->data,
                  "__asm__(\".pushsection .rodata\\n.globl %s\\n.hidden %s\\n%s:\\n\"\n"
                  "        \".incbin \\\"%s\\\", 0, %" PRIu64 "\\n.popsection\");\n"
                  "extern const char %s[];\n",
                  symbol, symbol, symbol, escaped(header->arena, name, "\\\\"), size, symbol);
    buffer_format(&header->table, "    {\"%s\", %s, %" PRIu64 "},\n",
                  escaped(header->arena, name, "\\"), symbol, size);
    return true;
}

static bool add_folder(Header *header, const char *folder, const char *prefix, Error *error)
{
    Arena *arena = header->arena;
    FolderEntries entries;
    if (!folder_list(arena, folder, &entries, error))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = path_join(arena, folder, entries.items[i].name);
        const char *name = str_concat(arena, prefix, entries.items[i].name);
        if (!(entries.items[i].type == FILE_FOLDER
                  ? add_folder(header, path, str_concat(arena, name, "/"), error)
                  : add_file(header, path, name, error)))
            return false;
    }
    return true;
}

bool payload_header_write(Arena *arena, const char *folder, Error *error)
{
    Header header = {.arena = arena};
    buffer_format(&header.data, "%s", OPENING);
    bool written = add_folder(&header, folder, "", error);
    buffer_format(&header.data, "\nstatic const ArchwayPayload archway_payloads[] = {\n%s%s",
                  buffer_text(&header.table), CLOSING);
    written = written &&
              file_write(path_join(arena, folder, "payloads.h"), buffer_bytes(&header.data), error);
    buffer_free(&header.data);
    buffer_free(&header.table);
    return written;
}
