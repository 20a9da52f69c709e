// The cuid names a unit's private symbols, and two units with one cuid don't link. clang hashes the
// absolute path and every argument. Ours leaves out the architectures and the tree's place.
#include "compiler/hip_unit.h"

#include <ctype.h>
#include <string.h>

// Two projects can have the same relative paths and flags. Their kernels' declarations tell them
// apart, and don't change when only host code does. A source with no kernel counts whole.
static void add_kernels(const char *source, Key *seed)
{
    Buffer text = {0};
    Buffer heads = {0};
    file_read(source, &text, NULL);
    for (const char *at = buffer_text(&text); (at = strstr(at, "__global__"));)
        for (; *at && *at != '{' && *at != ';'; at++)
            if (!isspace((unsigned char)*at))
                buffer_add_char(&heads, *at);
    key_add_digest(seed, "kernels", digest_of(buffer_bytes(heads.size ? &heads : &text)));
    buffer_free(&text);
    buffer_free(&heads);
}

static const char *make_cuid(const HipUnit *hip)
{
    const Unit *unit = &hip->unit;
    Arguments all = hip->command.gcc.arguments;
    Arguments arguments = {0};
    for (size_t i = 0; i < all.count; i++)
        if (!hip_is_arch_option(all.items[i].text))
            VEC_PUSH(unit->arena, &arguments, all.items[i]);
    Key seed = {0};
    key_add(&seed, "source", unit_portable_path(unit, unit->source));
    key_add(&seed, "output", unit_output_name(unit));
    arguments_add_to_key(unit->arena, arguments, &unit->roots, &seed);
    if (unit->roots.count)
        add_kernels(unit->source, &seed);
    DigestText hash = digest_text(key_digest(&seed));
    key_free(&seed);
    return str_format(unit->arena, "-cuid=%.16s", hash.hex);
}

void hip_choose_cuid(HipUnit *hip)
{
    for (size_t i = 0; !hip->command.names_cuid && i < hip->plan.lines.count; i++) {
        HipLine *line = &hip->plan.lines.items[i];
        if (!line->cuid)
            continue;
        if (!hip->cuid)
            hip->cuid = make_cuid(hip);
        line->words.items[line->cuid].text = hip->cuid;
    }
}
