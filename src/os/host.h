// The kind of machine that this program runs on.
#pragma once

// "linux-amd64" or "linux-arm64".
const char *host_platform(void);
