#include "compiler/compile.h"

#include "base/compiler_name.h"
#include "base/path.h"
#include "compiler/gcc.h"
#include "compiler/hip.h"
#include "compiler/nvcc.h"

#include <string.h>

CompilerFamily compiler_family(const char *program)
{
    static const CompilerFamily FAMILIES[] = {[NAMED_OTHER] = COMPILER_NONE,
                                              [NAMED_GCC] = COMPILER_GCC,
                                              [NAMED_NVCC] = COMPILER_NVCC,
                                              [NAMED_HIPCC] = COMPILER_HIPCC};
    return FAMILIES[compiler_name(program)];
}

bool compile_is_query(StrList arguments)
{
    static const char *const WORDS[] = {"-E",     "-M",           "-MM",      "-",
                                        "-###",   "--version",    "--dryrun", "-dryrun",
                                        "--help", "--preprocess", NULL};
    static const char *const PREFIXES[] = {"-print-", "--print-", "/dev/fd/", "/proc/self/", NULL};
    bool names_a_file = false;
    for (size_t i = 1; i < arguments.count; i++) {
        const char *word = arguments.items[i];
        if (str_among(word, WORDS) || str_starts_any(word, PREFIXES) || strstr(word, "/dev/stdin"))
            return true;
        names_a_file |= word[0] != '-' || strchr(word, '=');
    }
    return !names_a_file;
}

// A name for the step before its arguments are parsed: the last word that looks like a source.
static const char *guess_unit(StrList arguments)
{
    static const char *const SOURCES[] = {".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".C", NULL};
    const char *output = arguments.items[0];
    for (size_t i = arguments.count; i-- > 1;) {
        const char *word = arguments.items[i];
        if (str_equal(arguments.items[i - 1], "-o"))
            output = word;
        else if (word[0] != '-' && str_among(path_extension(word), SOURCES))
            return word;
    }
    return output;
}

Step *compile_add(Engine *engine, const CompileRequest *request)
{
    Step *step = engine_add(engine, "compile", guess_unit(request->arguments));
    step->variant = request->variant;
    step->context = arena_copy(engine_arena(engine), request, sizeof *request);
    CompilerFamily family = compiler_family(request->arguments.items[0]);
    step->prepare = family == COMPILER_NVCC    ? nvcc_prepare
                    : family == COMPILER_HIPCC ? hip_prepare
                                               : gcc_prepare;
    return step;
}
