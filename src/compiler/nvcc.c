#include "compiler/nvcc.h"

#include "compiler/unit.h"

void nvcc_prepare(Step *step)
{
    Unit *unit = ARENA_NEW(step_arena(step), Unit);
    unit_start(unit, step);
    unit_pass_through(unit, "unknown-plan");
}
