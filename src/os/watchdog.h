// A tiny forked process that outlives this one just long enough to kill its children's groups.
// A compiler driver's own children survive its death, so a parent-death signal isn't enough.
#pragma once

void watchdog_start(void);
// Both are safe between vfork and exec.
void watchdog_watch_group(int group);
void watchdog_forget_group(int group);
void watchdog_watch_folder(const char *folder);
