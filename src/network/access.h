// How every server is approached: verified TLS, and the user's credentials.
#pragma once

#include "settings/settings.h"

#include <curl/curl.h>

// A handle for `url` that speaks only HTTP and HTTPS, verifies certificates, and follows no
// redirect. It has no time limit.
CURL *access_new_handle(const Settings *settings, const char *url);
// "Name: value" for ARCHWAY_REMOTE_TOKEN, and each line of ARCHWAY_REMOTE_HEADERS and of the
// headers file. An error never quotes them.
bool access_read_headers(Arena *arena, const Settings *settings, StrList *headers, Error *error);
// The address as messages may show it: without a user, a password or a query.
const char *access_public_address(Arena *arena, const char *url);
// Prints "archway: " and the text on the standard error of the command that owns the helper.
void access_warn(const char *format, ...) PRINTF_LIKE(1, 2);
