#include "build/until.h"

#include "build/nested.h"

#include <stdlib.h>
#include <string.h>

// Returns the target's number of stages, or 0 if the variant lacks it.
static size_t defer_the_rest(VariantPlan *variant, const char *name, size_t stage)
{
    size_t stages = 0;
    variant->is_partial = true;
    for (size_t i = 0; i < variant->variant->targets.count; i++)
        variant->targets[i].deferred = !str_equal(variant->targets[i].target->name, name);
    // Each target comes after all that it needs.
    for (size_t i = variant->variant->targets.count; i--;) {
        TargetPlan *own = &variant->targets[i];
        for (size_t j = 0; !own->deferred && j < own->target->needs.count; j++)
            variant->targets[own->target->needs.items[j]].deferred = false;
        if (!str_equal(own->target->name, name))
            continue;
        stages = own->nested ? own->target->recipe->stages.count : 0;
        if (stage && stage < stages)
            own->nested->deferred_actions = stages - stage;
        stages = stages ? stages : 1;
    }
    return stages;
}

bool until_apply(Plan *plan, const char *request, Error *error)
{
    const char *colon = strchr(request, ':');
    const char *name = str_slice(plan->arena, request, strcspn(request, ":"));
    size_t stage = colon ? strtoul(colon + 1, NULL, 10) : 0, most = 0;
    if (colon && (!stage || colon[1 + strspn(colon + 1, "0123456789")])) {
        error_usage(error, "--until: \"%s\" is no stage's number", colon + 1);
        return error_hint(error, "they count from 1, as in --until %s:1", name);
    }
    for (size_t i = 0; i < plan->variants.count; i++) {
        VariantPlan *variant = &plan->variants.items[i];
        size_t stages = variant->state == VARIANT_CHOSEN ? defer_the_rest(variant, name, stage) : 0;
        most = stages > most ? stages : most;
    }
    if (!most) {
        error_usage(error, "--until: no variant of this build has a target \"%s\"", name);
        return error_hint(error, "name one from \"targets:\" in " MANIFEST_NAME);
    }
    return stage <= most ||
           error_usage(error, "--until: %s has only %zu stage%s", name, most, most == 1 ? "" : "s");
}

void until_note_ends(Plan *plan)
{
    for (size_t i = 0; i < plan->variants.count; i++) {
        VariantPlan *variant = &plan->variants.items[i];
        const size_t *outcomes = variant->tally.outcomes;
        if (variant->is_partial && variant->state == VARIANT_CHOSEN &&
            outcomes[OUTCOME_FRESH] + outcomes[OUTCOME_HIT] + outcomes[OUTCOME_RAN] ==
                variant->tally.total)
            variant->state = VARIANT_PARTIAL;
    }
}
