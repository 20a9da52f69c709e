// Which variants the user wants.
#include "build/plan.h"
#include "os/env.h"
#include "os/terminal.h"

// A variant's own name means only that variant, even where it is also a back end's, like "cpu".
static bool names_variant(const Plan *plan, const char *word, const Variant *variant)
{
    const Variant *exact = manifest_find_variant(&plan->manifest, word);
    return exact ? exact == variant : manifest_selects(word, variant);
}

static bool any_names_variant(const Plan *plan, StrList words, const Variant *variant)
{
    for (size_t i = 0; i < words.count; i++)
        if (names_variant(plan, words.items[i], variant))
            return true;
    return false;
}

static bool names_any_variant(const Plan *plan, const char *word)
{
    for (size_t i = 0; i < plan->variants.count; i++)
        if (names_variant(plan, word, plan->variants.items[i].variant))
            return true;
    return false;
}

static bool refuse_name(const Plan *plan, const char *word, Error *error)
{
    StrList names = {0};
    for (size_t i = 0; i < plan->variants.count; i++)
        strlist_push(plan->arena, &names, plan->variants.items[i].variant->name);
    const char *all = strlist_join(plan->arena, names, ", ");
    strlist_push(plan->arena, &names, NULL);
    const char *closest = str_closest(word, names.items);

    error_usage(error, MANIFEST_NAME " has no variant \"%s\"", word);
    return closest ? error_hint(error, "did you mean \"%s\"?", closest)
                   : error_hint(error, "it has %s", all);
}

static StrList split_patterns(Arena *arena, const char *text)
{
    // A comma inside braces belongs to the pattern.
    char *copy = str_copy(arena, text ? text : "");
    int depth = 0;
    for (char *c = copy; *c; c++) {
        depth += (*c == '{') - (*c == '}');
        if (*c == ',' && depth == 0)
            *c = ' ';
    }
    return str_split(arena, copy, " \t\n");
}

static void skip(VariantPlan *variant, const char *reason)
{
    variant->state = VARIANT_SKIPPED;
    variant->skip_reason = reason;
}

bool plan_select(Plan *plan, StrList names, StrList skip_flags, bool require_all, Error *error)
{
    Arena *arena = plan->arena;
    for (size_t i = 0; i < names.count; i++)
        if (!names_any_variant(plan, names.items[i]))
            return refuse_name(plan, names.items[i], error);

    StrList by_flag = split_patterns(arena, strlist_join(arena, skip_flags, " "));
    StrList by_variable = split_patterns(arena, env_get("ARCHWAY_SKIP"));
    for (size_t i = 0; i < by_flag.count; i++)
        if (!names_any_variant(plan, by_flag.items[i]))
            terminal_say("--skip %s matches no variant", by_flag.items[i]);

    for (size_t i = 0; i < plan->variants.count; i++) {
        VariantPlan *own = &plan->variants.items[i];
        const Variant *variant = own->variant;
        bool named = strlist_has(names, variant->name);
        bool matched = any_names_variant(plan, names, variant);
        own->required = matched || require_all;
        if (names.count && !matched)
            own->state = VARIANT_LEFT_OUT;
        else if (any_names_variant(plan, by_flag, variant))
            skip(own, "--skip leaves it out");
        else if (!named && any_names_variant(plan, by_variable, variant))
            skip(own, "ARCHWAY_SKIP leaves it out");
        else if (variant->skip_reason && named)
            return plan_skip_or_fail(own, variant->skip_reason, NULL, error);
        else if (variant->skip_reason)
            skip(own, variant->skip_reason);
        else
            own->state = VARIANT_CHOSEN;
    }
    return true;
}
