// An explanation as JSON. docs/formats.md describes it.
#include "report/explain.h"

#include "format/json_text.h"

enum {
    JSON_VERSION = 1
};

static json_t *cause_json(Arena *arena, const Explanation *explanation, Cause cause)
{
    return json_pack("{ss so so so so}", "cause", CAUSE_NAMES[cause.kind], "name",
                     json_of_text(*cause.name ? cause.name : NULL), "old",
                     json_of_text(cause.before), "new", json_of_text(cause.after), "text",
                     json_of_text(explain_cause_text(arena, explanation, cause)));
}

static json_t *step_name_json(const ExplainedStep *step)
{
    return json_pack("{so so so}", "kind", json_of_text(step->kind), "unit",
                     json_of_text(step->unit), "variant", json_of_text(step->variant));
}

static json_t *step_json(Arena *arena, const Explanation *explanation, const ExplainedStep *step)
{
    json_t *object = step_name_json(step), *causes = json_array();
    for (size_t i = 0; i < step->causes.list.count; i++)
        json_array_append_new(causes, cause_json(arena, explanation, step->causes.list.items[i]));
    json_object_set_new(object, "output", json_of_text(step->causes.output));
    json_object_set_new(object, "outcome", json_of_text(step->outcome));
    json_object_set_new(object, "level", json_of_text(step->level));
    json_object_set_new(object, "reason", json_of_text(step->reason));
    json_object_set_new(object, "causes", causes);
    json_object_set_new(object, "omitted_causes", json_integer((json_int_t)step->causes.omitted));
    return object;
}

static json_t *group_json(Arena *arena, const Explanation *explanation, const CauseGroup *group)
{
    json_t *object = cause_json(arena, explanation, group->cause), *steps = json_array();
    for (size_t i = 0; i < group->steps.count; i++)
        json_array_append_new(steps, step_name_json(group->steps.items[i]));
    json_object_set_new(object, "cpu_seconds", json_real(group->cpu_seconds));
    json_object_set_new(object, "steps", steps);
    return object;
}

void explain_json(Arena *arena, const Explanation *explanation, Buffer *out)
{
    json_t *steps = json_array(), *groups = json_array();
    for (size_t i = 0; i < explanation->steps.count; i++)
        json_array_append_new(steps, step_json(arena, explanation, explanation->steps.items[i]));
    for (size_t i = 0; i < explanation->groups.count; i++)
        json_array_append_new(groups, group_json(arena, explanation, explanation->groups.items[i]));
    json_add_line(out,
                  json_pack("{si ss so so so}", "version", JSON_VERSION, "command",
                            explanation->is_build ? "build" : "run", "file",
                            json_of_text(explanation->file), "groups", groups, "steps", steps));
}
