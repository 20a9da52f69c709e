#include "store/costs.h"

#include "base/map.h"

#include <stdlib.h>

struct Costs {
    Arena arena;
    Map records; // name -> Cost
};

Costs *costs_open(const char *folder)
{
    (void)folder;
    Costs *costs = heap_alloc(sizeof *costs);
    *costs = (Costs){0};
    return costs;
}

void costs_close(Costs *costs)
{
    arena_free(&costs->arena);
    free(costs);
}

static const char *name_of(Costs *costs, StepIdentity identity)
{
    return str_format(&costs->arena, "%s\n%s\n%s", identity.kind,
                      identity.unit ? identity.unit : "", identity.arch ? identity.arch : "");
}

Cost costs_estimate(Costs *costs, StepIdentity identity)
{
    const Cost *known = map_get(&costs->records, name_of(costs, identity));
    return known ? *known : (Cost){.seconds = 1, .memory = 256U << 20};
}

void costs_record(Costs *costs, StepIdentity identity, double seconds, uint64_t memory)
{
    Cost cost = {.seconds = seconds, .memory = memory, .measured = true};
    map_put(&costs->arena, &costs->records, name_of(costs, identity),
            arena_copy(&costs->arena, &cost, sizeof cost));
}
