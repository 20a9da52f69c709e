// s3://BUCKET/PREFIX. Credentials come from the AWS variables or the shared credentials file, and
// from nowhere else: no instance-metadata service is ever asked.
#include "network/http.h"

#include "base/path.h"
#include "os/env.h"
#include "os/file.h"
#include "os/home.h"

#include <ctype.h>
#include <string.h>

enum {
    FIRST_CURL_FOR_S3 = 0x075600, // earlier ones don't sign the x-amz headers
    CREDENTIALS_FILE_LIMIT = 1 << 20,
    LONGEST_ERROR_CODE = 64
};

typedef struct Account {
    const char *key_id, *secret, *token; // all NULL for a public bucket
    const char *region;
    const char *authorities;
} Account;

static const char *either_variable(const char *first, const char *second)
{
    return env_get(first) ? env_get(first) : env_get(second);
}

static const char *trimmed(Arena *arena, const char *text, size_t length)
{
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    const char *copy = str_slice(arena, text, length);
    return copy + strspn(copy, " \t");
}

static void read_profile(Arena *arena, const char *text, const char *profile, Account *account)
{
    StrList lines = str_split(arena, text, "\n");
    bool inside = false;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = trimmed(arena, lines.items[i], strlen(lines.items[i]));
        const char *equals = strchr(line, '=');
        if (line[0] == '[')
            inside = str_equal(trimmed(arena, line + 1, strcspn(line + 1, "]")), profile);
        if (!inside || !equals)
            continue;
        const char *name = trimmed(arena, line, (size_t)(equals - line));
        const char *value = trimmed(arena, equals + 1, strlen(equals + 1));
        if (str_equal(name, "aws_access_key_id"))
            account->key_id = value;
        else if (str_equal(name, "aws_secret_access_key"))
            account->secret = value;
        else if (str_equal(name, "aws_session_token"))
            account->token = value;
    }
}

static bool read_credentials_file(Arena *arena, Account *account, Error *error)
{
    const char *named = env_get("AWS_SHARED_CREDENTIALS_FILE");
    const char *profile = env_get("AWS_PROFILE");
    const char *home = home_folder(arena);
    const char *path = named ? named : path_join(arena, home ? home : "/", ".aws/credentials");
    Buffer text = {0};
    bool read = file_read_start(path, CREDENTIALS_FILE_LIMIT, &text, error);
    read_profile(arena, buffer_finish(&text, arena), profile ? profile : "default", account);
    if (!read && (named || profile))
        return false;
    return account->key_id || !profile ||
           error_usage(error, "%s has no keys for the profile \"%s\"", path, profile);
}

static bool is_made_of(const char *text, const char *punctuation)
{
    while (isalnum((unsigned char)*text) || (*text && strchr(punctuation, *text)))
        text++;
    return !*text;
}

static bool read_account(Arena *arena, Account *account, Error *error)
{
    const char *region = either_variable("AWS_REGION", "AWS_DEFAULT_REGION");
    *account = (Account){env_get("AWS_ACCESS_KEY_ID"), env_get("AWS_SECRET_ACCESS_KEY"),
                         env_get("AWS_SESSION_TOKEN"), region ? region : "us-east-1",
                         env_get("AWS_CA_BUNDLE")};
    if (!account->key_id && !account->secret && !read_credentials_file(arena, account, error))
        return false;
    if (!account->key_id != !account->secret)
        return error_usage(error, "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    if (strpbrk(account->key_id ? account->key_id : "", "\r\n") ||
        strpbrk(account->token ? account->token : "", "\r\n"))
        return error_usage(error, "the AWS credentials have a line break in them");
    if (!is_made_of(account->region, "-_"))
        return error_usage(error, "AWS_REGION isn't the name of a region");
    if (account->key_id && curl_version_info(CURLVERSION_NOW)->version_num < FIRST_CURL_FOR_S3)
        return error_set(error, "signing for S3 needs libcurl 7.86 or later");
    return true;
}

static void sign(void *context, Arena *arena, Digest body, CURL *handle, StrList *headers)
{
    const Account *account = context;
    if (account->authorities)
        curl_easy_setopt(handle, CURLOPT_CAINFO, account->authorities);
    if (!account->key_id)
        return;
    curl_easy_setopt(handle, CURLOPT_AWS_SIGV4,
                     str_format(arena, "aws:amz:%s:s3", account->region));
    curl_easy_setopt(handle, CURLOPT_USERNAME, account->key_id);
    curl_easy_setopt(handle, CURLOPT_PASSWORD, account->secret);
    strlist_push(arena, headers,
                 str_concat(arena, "x-amz-content-sha256: ", digest_text(body).hex));
    if (account->token)
        strlist_push(arena, headers, str_concat(arena, "x-amz-security-token: ", account->token));
}

// The rest of the body may quote the request, with its key and token.
static void read_error_code(Bytes body, char code[LONGEST_ERROR_CODE])
{
    const char *tag = bytes_find(body, "<Code>");
    size_t length = 0;
    for (const char *at = tag ? tag + strlen("<Code>") : NULL;
         at && at < body.data + body.size && isalnum((unsigned char)*at) &&
         length < LONGEST_ERROR_CODE - 1;
         at++)
        code[length++] = *at;
    code[length] = '\0';
}

static Answer judge(const BackendCall *call, long status, Bytes body, Answer answer,
                    Buffer *problem)
{
    static const char *const PASSING[] = {"RequestTimeout", "IncompleteBody", "BadDigest",
                                          "XAmzContentSHA256Mismatch", NULL};
    static const char *const ELSEWHERE[] = {"PermanentRedirect", "AuthorizationHeaderMalformed",
                                            "IllegalLocationConstraintException", NULL};
    char code[LONGEST_ERROR_CODE];
    read_error_code(body, code);
    if (!*code)
        return answer;
    buffer_clear(problem);
    buffer_format(problem, "it answered with status %ld, %s", status, code);
    if (str_among(code, ELSEWHERE))
        buffer_add_text(problem, "\n  set AWS_REGION to the bucket's region");
    if (str_equal(code, "RequestTimeTooSkewed"))
        buffer_add_text(problem, "\n  set this machine's clock");
    // Whoever may not list the bucket isn't told that a key is absent.
    if (str_equal(code, "AccessDenied") &&
        (call->operation == GET_ENTRY || call->operation == GET_BLOB))
        return ANSWER_ABSENT;
    if (str_equal(code, "NoSuchBucket"))
        return ANSWER_REFUSED;
    if (str_equal(code, "EntityTooLarge"))
        return ANSWER_TOO_LARGE;
    return str_among(code, PASSING) ? ANSWER_FAILED : answer;
}

static const char *bucket_url(Arena *arena, const char *bucket, const char *region, Error *error)
{
    const char *endpoint = either_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    const char *domain = str_starts(region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    if (!is_made_of(bucket, "-._")) {
        error_usage(error, "expected s3://BUCKET or s3://BUCKET/PREFIX");
    } else if (endpoint && !str_starts(endpoint, "http://") && !str_starts(endpoint, "https://")) {
        error_usage(error, "AWS_ENDPOINT_URL must start with http:// or https://");
    } else if (endpoint) {
        return str_format(arena, "%s%s%s", endpoint, str_ends(endpoint, "/") ? "" : "/", bucket);
    } else if (strpbrk(bucket, "._")) { // the certificate covers only one label
        return str_format(arena, "https://s3.%s.%s/%s", region, domain, bucket);
    } else {
        return str_format(arena, "https://%s.s3.%s.%s", bucket, region, domain);
    }
    return NULL;
}

Backend *s3_backend_open(const Settings *settings, Error *error)
{
    Arena arena = {0};
    Account *account = ARENA_NEW(&arena, Account);
    StrList names = str_split(&arena, str_after(settings->remote_cache, "s3://"), "/");
    // libcurl would resolve these, and leave the prefix or the bucket.
    bool plain = (!strlist_has(names, ".") && !strlist_has(names, "..")) ||
                 error_usage(error, "its prefix can't have \".\" or \"..\" for a folder");
    const char *url =
        plain && read_account(&arena, account, error)
            ? bucket_url(&arena, names.count ? names.items[0] : "/", account->region, error)
            : NULL;
    if (!url) {
        arena_free(&arena);
        return NULL;
    }
    for (size_t i = 1; i < names.count; i++) {
        char *escaped = curl_easy_escape(NULL, names.items[i], 0);
        url = str_format(&arena, "%s/%s", url, escaped);
        curl_free(escaped);
    }
    if (settings->remote_ca)
        account->authorities = NULL;
    return http_backend_new(&arena, settings, url, (StrList){0},
                            (HttpDialect){sign, judge, account});
}
