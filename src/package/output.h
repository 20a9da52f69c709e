// The output folder: moving finished packages into it, and its checksum file.
#pragma once

#include "package/packing.h"

bool output_publish(PackageRun *run, Packages *packages, Error *error);
