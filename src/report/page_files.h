// The files of src/report/page/, which cmake/part_report.cmake builds into the program.
#pragma once

extern const char PAGE_MARKUP[], PAGE_STYLE[], PAGE_SCRIPT[];
