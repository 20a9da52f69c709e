#include "starter/start.h"

#ifdef _WIN32

#include "select/system.h"

#include <string.h>
#include <wchar.h>
#include <windows.h>

char *start_own_path(Pool *pool)
{
    wchar_t *wide = POOL_ARRAY(pool, wchar_t, SYSTEM_LONGEST_TEXT);
    wchar_t *real = POOL_ARRAY(pool, wchar_t, SYSTEM_LONGEST_TEXT);
    char *path = pool_alloc(pool, SYSTEM_LONGEST_TEXT);
    if (!GetModuleFileNameW(NULL, wide, SYSTEM_LONGEST_TEXT))
        return NULL;
    // Package managers put links to programs on PATH.
    HANDLE file = CreateFileW(wide, 0, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    if (file != INVALID_HANDLE_VALUE) {
        // Only \\?\C:\...: with that prefix, ".." and "/" wouldn't work.
        if (GetFinalPathNameByHandleW(file, real, SYSTEM_LONGEST_TEXT, 0) && real[5] == L':')
            wide = real + wcslen(L"\\\\?\\");
        CloseHandle(file);
    }
    if (!system_from_wide(wide, path))
        return NULL;
    for (char *c = path; (c = strchr(c, '\\'));)
        *c = '/';
    return path;
}

// Each program splits its own command line, so the rest of ours is passed on untouched.
static const wchar_t *after_program_name(const wchar_t *line)
{
    for (bool quoted = false; *line && (quoted || (*line != L' ' && *line != L'\t')); line++)
        quoted ^= *line == L'"';
    return line;
}

static void set_variable(Pool *pool, const char *assignment)
{
    wchar_t *name = POOL_ARRAY(pool, wchar_t, SYSTEM_LONGEST_TEXT);
    wchar_t *equals = system_to_wide(assignment, name) ? wcschr(name, L'=') : NULL;
    if (equals) {
        *equals = L'\0';
        SetEnvironmentVariableW(name, equals + 1);
    }
}

// The program gets Ctrl+C too, and decides.
static BOOL WINAPI leave_to_program(DWORD event)
{
    (void)event;
    return TRUE;
}

// So that it ends if we are killed. What it starts in turn is free to outlive it.
static void tie_to_us(HANDLE process)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    HANDLE job = CreateJobObjectW(NULL, NULL);
    if (job &&
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        AssignProcessToJobObject(job, process);
}

const char *start_program(Pool *pool, const char *path, char **arguments, const char *assignment)
{
    (void)arguments;
    set_variable(pool, assignment);
    const wchar_t *rest = after_program_name(GetCommandLineW());
    wchar_t *program = POOL_ARRAY(pool, wchar_t, SYSTEM_LONGEST_TEXT);
    wchar_t *line = POOL_ARRAY(pool, wchar_t, SYSTEM_LONGEST_TEXT + wcslen(rest) + 2);
    system_to_wide(system_absolute_path(pool, path), program);
    wcscat(wcscat(wcscat(wcscpy(line, L"\""), program), L"\""), rest);

    STARTUPINFOW startup;
    PROCESS_INFORMATION child;
    GetStartupInfoW(&startup);
    SetConsoleCtrlHandler(leave_to_program, TRUE);
    if (!CreateProcessW(program, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &startup,
                        &child))
        return pool_format(pool, "Windows error %lu", GetLastError());
    tie_to_us(child.hProcess);
    ResumeThread(child.hThread);
    DWORD status = 1;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    ExitProcess(status);
}

#endif
