// The part of a variant's publish step that copies its files to dist/ with all they load.
#pragma once

#include "build/checks.h"
#include "build/shipment.h"

typedef struct Bundling Bundling;

// Refuses `bundle:` rules that can't be followed.
bool bundling_check_plan(const Plan *plan, Error *error);

// From `prepare`: gives the variant its last shipment, and adds to the step's key, which
// must have that of the checks by then.
Bundling *bundling_prepare(Step *step, Plan *plan, VariantPlan *variant);
// From `missed`: works out the bundle, and adds its libraries to `checked`. False if the step
// failed.
bool bundling_analyse(Step *step, Bundling *bundling, CheckedFiles *checked);
// Then: adds the parts that strip, if any, and calls `resume` once they have ended.
void bundling_strip(Step *step, Bundling *bundling, StepHook *resume);
// Then: writes the files and the record, or fails the step.
void bundling_write(Step *step, Bundling *bundling);
// In a dry run: gives the variant the shipment that a build would make.
void bundling_forecast(Step *step, Bundling *bundling);
