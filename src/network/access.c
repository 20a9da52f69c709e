#include "network/access.h"

#include "os/env.h"
#include "os/file.h"
#include "os/terminal.h"

#include <ctype.h>
#include <string.h>

enum {
    HEADERS_FILE_LIMIT = 64 * 1024
};

// A libcurl that was copied from another distribution looks in a place that this one may lack.
static const char *system_authorities(void)
{
    static const char *const USUAL[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem"};
    const curl_version_info_data *curl = curl_version_info(CURLVERSION_NOW);
    const char *built_in = curl->age >= CURLVERSION_SEVENTH ? curl->cainfo : NULL;
    for (size_t i = 0; built_in && !file_exists(built_in) && i < COUNT_OF(USUAL); i++)
        if (file_exists(USUAL[i]))
            return USUAL[i];
    return NULL;
}

CURL *access_new_handle(const Settings *settings, const char *url)
{
    CURL *handle = curl_easy_init();
    curl_easy_setopt(handle, CURLOPT_URL, url);
#if LIBCURL_VERSION_NUM >= 0x075500
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "archway/" ARCHWAY_VERSION);
#if LIBCURL_VERSION_NUM >= 0x075700
    // Giving up on a transfer mustn't wait for a name server.
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
#endif
    const char *authorities = settings->remote_ca ? settings->remote_ca : env_get("SSL_CERT_FILE");
    if (!authorities && !str_starts(url, "http://"))
        authorities = system_authorities();
    if (authorities)
        curl_easy_setopt(handle, CURLOPT_CAINFO, authorities);
    return handle;
}

static bool is_header(const char *line)
{
    const char *at = line;
    while (isalnum((unsigned char)*at) || *at == '-' || *at == '_' || *at == '.')
        at++;
    if (at == line || *at != ':')
        return false;
    while (*at && (!iscntrl((unsigned char)*at) || *at == '\t'))
        at++;
    return !*at;
}

static bool add_lines(Arena *arena, const char *text, const char *origin, StrList *headers,
                      Error *error)
{
    StrList lines = str_split(arena, text ? text : "", "\r\n");
    for (size_t i = 0; i < lines.count; i++) {
        if (lines.items[i][0] == '#')
            continue;
        if (!is_header(lines.items[i]))
            return error_usage(error, "%s: expected lines such as \"Name: value\"", origin);
        strlist_push(arena, headers, lines.items[i]);
    }
    return true;
}

bool access_read_headers(Arena *arena, const Settings *settings, StrList *headers, Error *error)
{
    const char *token = env_get("ARCHWAY_REMOTE_TOKEN");
    const char *path = settings->remote_headers_file;
    Buffer file = {0};
    bool valid = (!token || add_lines(arena, str_concat(arena, "Authorization: Bearer ", token),
                                      "ARCHWAY_REMOTE_TOKEN", headers, error)) &&
                 add_lines(arena, env_get("ARCHWAY_REMOTE_HEADERS"), "ARCHWAY_REMOTE_HEADERS",
                           headers, error) &&
                 (!path || (file_read_start(path, HEADERS_FILE_LIMIT, &file, error) &&
                            add_lines(arena, buffer_text(&file), path, headers, error)));
    buffer_free(&file);
    return valid;
}

const char *access_public_address(Arena *arena, const char *url)
{
    const char *separator = strstr(url, "://");
    if (!separator || str_starts(url, "file:"))
        return url;
    const char *host = separator + 3;
    // The last one, since a password may hold any character that its owner forgot to escape.
    const char *at = strrchr(host, '@');
    const char *shown = at ? at + 1 : host;
    return str_format(arena, "%.*s%.*s", (int)(host - url), url, (int)strcspn(shown, "?#"), shown);
}

void access_warn(const char *format, ...)
{
    Buffer text = {0};
    // The owner may have a progress line there.
    buffer_add_text(&text, terminal_is_interactive() ? "\r\033[Karchway: " : "archway: ");
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    buffer_add_char(&text, '\n');
    terminal_write_message(buffer_bytes(&text));
    buffer_free(&text);
}
