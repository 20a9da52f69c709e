#include "report/findings.h"

#include "gpu/gpu_names.h"
#include "report/advice.h"
#include "report/graph.h"

static void join_architectures(Findings *findings)
{
    Arena *arena = findings->timeline.arena;
    const Shipped *shipped = &findings->shipped;
    bool *joined = ARENA_ARRAY(arena, bool, shipped->architectures.count + 1);
    for (size_t i = 0; i < findings->totals.architectures.count; i++) {
        const Total *total = &findings->totals.architectures.items[i];
        const ShippedArchitecture *row = shipped_find(shipped, total->name, total->variant);
        if (row)
            joined[row - shipped->architectures.items] = true;
        VEC_PUSH(arena, &findings->architectures,
                 (ArchitectureCost){total->name, total->variant, total->seconds,
                                    total->saved_seconds,
                                    row ? row->code_bytes + row->ptx_bytes : total->bytes, row});
    }
    for (size_t i = 0; i < shipped->architectures.count; i++) {
        const ShippedArchitecture *row = &shipped->architectures.items[i];
        if (!joined[i])
            VEC_PUSH(arena, &findings->architectures,
                     (ArchitectureCost){row->name, row->variant,
                                        .bytes = row->code_bytes + row->ptx_bytes, .shipped = row});
    }
}

void findings_make(Timeline timeline, StrList outputs, Findings *findings)
{
    graph_connect(&timeline);
    timeline_assign_lanes(&timeline);
    *findings = (Findings){.timeline = timeline,
                           .path = graph_critical_path(&timeline),
                           .load = load_of(&timeline),
                           .totals = totals_of(&timeline),
                           .shipped = shipped_read(timeline.arena, outputs)};
    for (size_t i = 0; i < findings->path.count; i++)
        findings->path_seconds += timeline.spans.items[findings->path.items[i]].busy;
    join_architectures(findings);
    advice_give(findings);
}

double findings_core_use(const Findings *findings)
{
    double offered = findings->timeline.wall_seconds * findings->load.cores;
    return offered > 0 ? findings->load.slot_seconds / offered : 0;
}

const char *findings_gpus_added(Arena *arena, const ArchitectureCost *architecture)
{
    const ShippedArchitecture *row = architecture->shipped;
    StrList names = {0};
    for (size_t i = 0; row && i < row->adds.count; i++) {
        WantedGpu gpu = row->adds.items[i];
        const char *name = gpu.vendor == VENDOR_NVIDIA ? cuda_gpu_find(gpu.arch.number)->name
                                                       : wanted_products(gpu);
        if (name)
            strlist_push(arena, &names, name);
    }
    if (row && row->ptx_bytes)
        strlist_push(arena, &names, "PTX");
    return names.count ? strlist_join(arena, names, ", ") : row && row->judged ? "no GPU" : NULL;
}
