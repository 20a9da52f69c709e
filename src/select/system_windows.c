#include "select/system.h"

#ifdef _WIN32

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

// The child's whole command line is this, then the handle that it answers on.
#define CHILD_COMMAND L"archway-ask-nvidia-driver "

int system_to_wide(const char *text, wchar_t *wide)
{
    return MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, SYSTEM_LONGEST_TEXT);
}

int system_from_wide(const wchar_t *wide, char *text)
{
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, SYSTEM_LONGEST_TEXT, NULL, NULL);
}

const char *system_platform(void)
{
    return "windows-amd64";
}

const char *system_variable(Pool *pool, const char *name)
{
    wchar_t wide[SYSTEM_LONGEST_TEXT];
    char text[SYSTEM_LONGEST_TEXT];
    const wchar_t *value = system_to_wide(name, wide) ? _wgetenv(wide) : NULL;
    return value && system_from_wide(value, text) ? pool_copy(pool, text, strlen(text)) : NULL;
}

const char *system_absolute_path(Pool *pool, const char *path)
{
    wchar_t wide[SYSTEM_LONGEST_TEXT], full[SYSTEM_LONGEST_TEXT];
    char text[SYSTEM_LONGEST_TEXT];
    bool resolved = system_to_wide(path, wide) && _wfullpath(full, wide, SYSTEM_LONGEST_TEXT) &&
                    system_from_wide(full, text);
    return resolved ? pool_copy(pool, text, strlen(text)) : path;
}

bool system_file_exists(const char *path)
{
    wchar_t wide[SYSTEM_LONGEST_TEXT];
    return system_to_wide(path, wide) && GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES;
}

char *system_read_file(Pool *pool, const char *path, size_t most, size_t *size)
{
    wchar_t wide[SYSTEM_LONGEST_TEXT];
    WIN32_FILE_ATTRIBUTE_DATA about;
    errno = ENOENT;
    if (!system_to_wide(path, wide) || !GetFileAttributesExW(wide, GetFileExInfoStandard, &about))
        return NULL;
    size_t room = about.nFileSizeHigh || about.nFileSizeLow > most ? most : about.nFileSizeLow;
    char *content = pool_alloc(pool, room + 1);
    FILE *file = _wfopen(wide, L"rbN");
    if (!file)
        return NULL;
    *size = fread(content, 1, room, file);
    fclose(file);
    return content;
}

int system_device_error(const char *path)
{
    (void)path;
    return ENOSYS;
}

static NvidiaFunction *find_function(void *library, const char *name)
{
    return (NvidiaFunction *)GetProcAddress(library, name);
}

static LONG WINAPI leave_at_once(EXCEPTION_POINTERS *exception)
{
    (void)exception;
    return TerminateProcess(GetCurrentProcess(), 1);
}

void system_serve_as_child(void)
{
    const wchar_t *command = GetCommandLineW();
    size_t length = wcslen(CHILD_COMMAND);
    if (wcsncmp(command, CHILD_COMMAND, length) != 0)
        return;
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    SetUnhandledExceptionFilter(leave_at_once);
    NvidiaReply reply = {.outcome = NVIDIA_ABSENT};
    HMODULE library = LoadLibraryExW(L"nvcuda.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    if (library) {
        nvidia_query(library, find_function, true, &reply);
    } else if (GetLastError() != ERROR_MOD_NOT_FOUND) {
        reply.outcome = NVIDIA_UNLOADABLE;
        snprintf(reply.detail, sizeof reply.detail, "Windows error %lu", GetLastError());
    }
    DWORD sent;
    HANDLE pipe = (HANDLE)(uintptr_t)wcstoul(command + length, NULL, 10);
    WriteFile(pipe, &reply, sizeof reply, &sent, NULL);
    TerminateProcess(GetCurrentProcess(), 0);
}

static bool start_child(HANDLE pipe, PROCESS_INFORMATION *child)
{
    wchar_t own[SYSTEM_LONGEST_TEXT], command[64] = CHILD_COMMAND;
    _ultow((unsigned long)(uintptr_t)pipe, command + wcslen(command), 10);
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
    return GetModuleFileNameW(NULL, own, SYSTEM_LONGEST_TEXT) &&
           SetHandleInformation(pipe, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) &&
           CreateProcessW(own, command, NULL, NULL, TRUE, DETACHED_PROCESS, NULL, NULL, &startup,
                          child);
}

static void await_reply(HANDLE pipe, HANDLE child, unsigned timeout_ms, NvidiaReply *reply)
{
    bool ended = WaitForSingleObject(child, timeout_ms) == WAIT_OBJECT_0;
    if (!ended)
        TerminateProcess(child, 1);
    DWORD size = 0;
    if (!PeekNamedPipe(pipe, reply, sizeof *reply, &size, NULL, NULL) || size != sizeof *reply)
        *reply = (NvidiaReply){.outcome = ended ? NVIDIA_CRASHED : NVIDIA_TIMED_OUT};
}

void system_ask_nvidia(unsigned timeout_ms, NvidiaReply *reply)
{
    *reply = (NvidiaReply){.outcome = NVIDIA_NO_PROCESS};
    HANDLE from, to;
    PROCESS_INFORMATION child;
    // The pipe holds a whole reply, so the child can end before anything is read.
    bool piped = CreatePipe(&from, &to, NULL, 2 * sizeof *reply);
    if (piped && start_child(to, &child)) {
        await_reply(from, child.hProcess, timeout_ms, reply);
        CloseHandle(child.hThread);
        CloseHandle(child.hProcess);
    } else {
        snprintf(reply->detail, sizeof reply->detail, "Windows error %lu", GetLastError());
    }
    if (piped) {
        CloseHandle(from);
        CloseHandle(to);
    }
}

#endif
