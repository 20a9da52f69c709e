#include "report/forms.h"

static json_t *json_of_step(const Span *span)
{
    const JournalEvent *event = &span->event;
    return json_pack("{so so so so}", "kind", json_of_text(event->kind), "unit",
                     json_of_text(event->unit), "arch", json_of_text(event->arch), "variant",
                     json_of_text(event->variant));
}

static json_t *json_of_path(const Findings *findings)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < findings->path.count; i++) {
        const Span *span = &findings->timeline.spans.items[findings->path.items[i]];
        json_t *step = json_of_step(span);
        json_object_set_new(step, "start", json_real(span->end - span->busy));
        json_object_set_new(step, "seconds", json_real(span->busy));
        json_array_append_new(steps, step);
    }
    return json_pack("{sf sb so}", "seconds", findings->path_seconds, "inferred",
                     findings->timeline.inferred, "steps", steps);
}

static json_t *json_of_failures(const Findings *findings)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < findings->totals.failures.count; i++) {
        const Span *span = &findings->timeline.spans.items[findings->totals.failures.items[i]];
        json_t *step = json_of_step(span);
        json_object_set_new(step, "message", json_of_text(span->event.message));
        json_array_append_new(steps, step);
    }
    return steps;
}

static json_t *json_of_total(const Total *total)
{
    return json_pack("{so so sI sf sf sI}", "name", json_of_text(total->name), "variant",
                     json_of_text(total->variant), "count", (json_int_t)total->count, "cpu_seconds",
                     total->seconds, "saved_seconds", total->saved_seconds, "peak_memory",
                     (json_int_t)total->peak_memory);
}

static json_t *json_of_totals(TotalList totals, size_t most)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < totals.count && i < most; i++)
        json_array_append_new(rows, json_of_total(&totals.items[i]));
    return rows;
}

static json_t *json_of_levels(TotalList levels)
{
    json_t *rows = json_of_totals(levels, SIZE_MAX);
    for (size_t i = 0; i < levels.count; i++)
        json_object_set_new(json_array_get(rows, i), "label",
                            json_of_text(totals_level_label(levels.items[i].name)));
    return rows;
}

static json_t *json_of_architectures(const Findings *findings)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < findings->architectures.count; i++) {
        const ArchitectureCost *row = &findings->architectures.items[i];
        json_array_append_new(
            rows, json_pack("{so so sf sf sI sI sb so}", "name", json_of_text(row->name), "variant",
                            json_of_text(row->variant), "cpu_seconds", row->seconds,
                            "saved_seconds", row->saved_seconds, "bytes", (json_int_t)row->bytes,
                            "ptx_bytes", (json_int_t)(row->shipped ? row->shipped->ptx_bytes : 0),
                            "shipped", row->shipped != NULL, "adds",
                            json_of_text(findings_gpus_added(findings->timeline.arena, row))));
    }
    return rows;
}

static json_t *json_of_coverage(Arena *arena, const Shipped *shipped)
{
    json_t *variants = json_array();
    for (size_t i = 0; i < shipped->variants.count; i++) {
        const VariantReport *variant = &shipped->variants.items[i];
        json_t *gpus = json_array();
        for (size_t k = 0; k < variant->summary.gpus.count; k++) {
            const GpuSupport *support = &variant->summary.gpus.items[k];
            json_array_append_new(
                gpus, json_pack("{so so ss}", "gpu",
                                json_of_text(wanted_architecture(arena, support->gpu)), "products",
                                json_of_text(wanted_products(support->gpu)), "runs",
                                STANDING_NAMES[standing_of(&support->coverage)]));
        }
        json_array_append_new(variants,
                              json_pack("{so so so}", "variant", json_of_text(variant->name),
                                        "platform", json_of_text(variant->platform), "gpus", gpus));
    }
    return variants;
}

static json_t *json_of_advice(const Findings *findings)
{
    json_t *items = json_array();
    for (size_t i = 0; i < findings->advice.count; i++) {
        const Advice *advice = &findings->advice.items[i];
        json_array_append_new(items,
                              json_pack("{ss so sf sf sI}", "topic", advice->topic, "text",
                                        json_of_text(advice->text), "wall_seconds",
                                        advice->wall_seconds, "cpu_seconds", advice->cpu_seconds,
                                        "bytes", (json_int_t)advice->bytes));
    }
    return items;
}

static json_t *json_of_size(uint64_t bytes)
{
    return bytes ? json_integer((json_int_t)bytes) : json_null();
}

json_t *form_json(const Findings *findings, size_t files)
{
    const Timeline *timeline = &findings->timeline;
    const Totals *totals = &findings->totals;
    const Load *load = &findings->load;
    const struct {
        const char *name;
        json_t *value;
    } fields[] = {
        {"version", json_integer(REPORT_JSON_VERSION)},
        {"origin", json_of_text(timeline->origin)},
        {"title", json_of_text(timeline->title)},
        {"started", timeline->time ? json_real(timeline->time) : json_null()},
        {"wall_seconds", json_real(timeline->wall_seconds)},
        {"cpu_seconds", json_real(totals->cpu_seconds)},
        {"saved_seconds", json_real(totals->saved_seconds)},
        {"steps", json_integer((json_int_t)totals->steps)},
        {"commands", json_integer((json_int_t)totals->commands)},
        {"cores", json_integer(load->cores)},
        {"core_use", json_real(findings_core_use(findings))},
        {"peak_memory", json_of_size(load->peak_memory)},
        {"memory_budget", json_of_size(load->budget)},
        {"memory_wait_seconds", json_real(load->memory_wait_seconds)},
        {"critical_path", json_of_path(findings)},
        {"advice", json_of_advice(findings)},
        {"cache", json_of_levels(totals->levels)},
        {"uncached", json_of_totals(totals->uncached, SIZE_MAX)},
        {"remote_hits", json_of_total(&totals->remote_hits)},
        {"remote_commands", json_of_total(&totals->remote_commands)},
        {"kinds", json_of_totals(totals->kinds, SIZE_MAX)},
        {"files", json_of_totals(totals->files, files)},
        {"architectures", json_of_architectures(findings)},
        {"coverage", json_of_coverage(timeline->arena, &findings->shipped)},
        {"failures", json_of_failures(findings)},
        {"notes", json_of_texts(totals->notes)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(object, fields[i].name, fields[i].value);
    return object;
}
