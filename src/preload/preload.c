// The library that `archway run` puts in LD_PRELOAD. In a process that turns out to be a compiler
// it becomes the launcher before `main`; in any other it looks at the name and returns. It
// replaces no function of libc.
//
// It is linked to start first, so that clang's own constructors never run. Neither libc nor a
// sanitizer is ready by then: `environ` is unset, and strings are handled here, by hand.
#include "base/compiler_name.h"
#include "base/interception.h"

#include <limits.h>
#include <sys/auxv.h>
#include <unistd.h>

// Only glibc has this, and only glibc passes arguments to constructors.
extern const char *gnu_get_libc_version(void) __attribute__((weak));

// For builds that set ASAN_OPTIONS themselves. A program's own definition wins over this one.
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return ASAN_ANY_ORDER;
}

static char *after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return (char *)text;
}

static bool equal(const char *a, const char *b)
{
    const char *rest = after(a, b);
    return rest && !*rest;
}

static bool contains(const char *text, const char *part)
{
    for (; *text; text++)
        if (after(text, part))
            return true;
    return false;
}

static const char *last_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

// `assignment` is "NAME=". NULL when the variable is unset or empty.
static const char *variable(char **environment, const char *assignment)
{
    for (; *environment; environment++) {
        const char *value = after(*environment, assignment);
        if (value)
            return *value ? value : NULL;
    }
    return NULL;
}

// Cuts this library out of the list, with the separator that came with it.
static void remove_from_list(char *list)
{
    char *kept = list;
    for (const char *entry = list; *entry;) {
        const char *end = entry + 1;
        while (*end && *end != ':' && *end != ' ')
            end++;
        if (name_ending(entry, end, "/" PRELOAD_NAME))
            entry = kept == list && *end ? end + 1 : end;
        else
            while (entry < end)
                *kept++ = *entry++;
    }
    *kept = '\0';
}

// Gives LD_PRELOAD, which is part of every key, the value that it has outside `run`.
static void withdraw(char **environment)
{
    char **kept = environment;
    for (; *environment; environment++) {
        char *list = after(*environment, "LD_PRELOAD=");
        if (list)
            remove_from_list(list);
        if (!list || *list)
            *kept++ = *environment;
    }
    *kept = NULL;
}

static bool is_other_cache(const char *name)
{
    return equal(name, "ccache") || equal(name, "sccache");
}

// Configure-time probes have random names that never come again, and what the compiler says in
// them is written into the build folder.
static bool is_probe(char **arguments)
{
    static const char *const FOLDERS[] = {"/CMakeFiles/CMakeScratch", "/CMakeFiles/CMakeTmp",
                                          "/meson-private"};
    for (; *arguments; arguments++)
        if (equal(*arguments, "__cmake_determine_cuda")) // fails by design, to make nvcc talk
            return true;
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        return true; // the launcher could do nothing in a folder that is gone
    for (size_t i = 0; i < sizeof FOLDERS / sizeof FOLDERS[0]; i++)
        if (contains(folder, FOLDERS[i]))
            return true;
    return contains(folder, "/CMakeFiles/") && after(last_name(folder), "CompilerId");
}

static bool should_redirect(char **arguments, char **environment)
{
    return variable(environment, LAUNCHER_VARIABLE "=") &&
           !variable(environment, "ARCHWAY_INSIDE=") &&
           !variable(environment, "_NVVM_BRANCH_=") && // a pass of an nvcc that wasn't reached
           (!is_probe(arguments) || variable(environment, REMOVE_FLAGS_VARIABLE "="));
}

// Returns only if the launcher is gone, and the compiler then runs as it is.
static void become_launcher(const char *compiler, char **arguments, char **environment)
{
    size_t count = 0;
    while (arguments[count])
        count++;
    const char **command = __builtin_alloca((count + 3) * sizeof *command);
    command[0] = variable(environment, LAUNCHER_VARIABLE "=");
    command[1] = compiler;
    for (size_t i = 0; i <= count; i++)
        command[i + 2] = arguments[i];
    withdraw(environment);

    // A probe comes only to lose its unwanted flags, and then runs as it is.
    for (count = 0; environment[count];)
        count++;
    const char **variables = __builtin_alloca((count + 2) * sizeof *variables);
    for (size_t i = 0; i < count; i++)
        variables[i] = environment[i];
    bool probe = variable(environment, REMOVE_FLAGS_VARIABLE "=") && is_probe(arguments);
    variables[count] = probe ? "ARCHWAY_INSIDE=1" : NULL;
    variables[count + 1] = NULL;
    execve(command[0], (char *const *)command, (char *const *)variables);
}

static void redirect_compiler(char **arguments, char **environment)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel hands it over
    const char *path = (const char *)getauxval(AT_EXECFN);
    const char *name = last_name(arguments[0]);
    // A compiler acts on the name it is called by, which the launcher would lose.
    if (!path || path == last_name(path) || !equal(last_name(path), name))
        return;

    char real[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", real, sizeof real - 1);
    real[length > 0 ? length : 0] = '\0';
    if (equal(last_name(real), "archway"))
        withdraw(environment);
    else if (should_redirect(arguments, environment))
        become_launcher(is_other_cache(last_name(real)) ? name : path, arguments + 1, environment);
}

// hipcc can be a script. This process is then its interpreter, and its path is the first or second
// argument.
static void redirect_script(char **arguments, char **environment)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel hands it over
    const char *path = (const char *)getauxval(AT_EXECFN);
    if (!path || path == last_name(path) || compiler_name(path) != NAMED_HIPCC)
        return;
    for (int i = 1; i <= 2 && arguments[i]; i++)
        if (equal(arguments[i], path) && should_redirect(arguments, environment))
            become_launcher(path, arguments + i + 1, environment);
}

__attribute__((constructor)) static void start(int count, char **arguments, char **environment)
{
    if (!gnu_get_libc_version || count < 1 || !environment)
        return;
    const char *name = last_name(arguments[0]);
    if (compiler_name(name) != NAMED_OTHER)
        redirect_compiler(arguments, environment);
    else if (equal(name, "archway"))
        withdraw(environment);
    else if (is_other_cache(name) && count > 1 && compiler_name(arguments[1]) != NAMED_OTHER &&
             should_redirect(arguments, environment))
        become_launcher(arguments[1], arguments + 2, environment);
    else
        redirect_script(arguments, environment);
}
