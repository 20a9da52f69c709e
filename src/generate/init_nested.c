// The target for a project that has a build of its own: CMake's, or a Python package's.
#include "generate/init_draft.h"
#include "generate/init_lists.h"

#include <string.h>

enum {
    MOST_OUTPUT_BYTES = 2000
};

static void take_gpu_facts(Draft *draft, const CmakeGuess *guess, bool can_switch)
{
    draft->cuda = guess->cuda || init_files_have(draft->files, ".cu");
    draft->rocm = guess->rocm || init_files_have(draft->files, ".hip");
    draft->needs_gpu = guess->needs_gpu;
    draft->cpu_unsure = !can_switch || guess->cuda_options.count + guess->rocm_options.count == 0;
}

// A line such as "cuda: {options: {USE_CUDA: ON}}".
static void add_switches(Draft *draft, const char *lead, const char *prefix, StrList names,
                         const char *state, const char *tail)
{
    StrList pairs = {0};
    for (size_t i = 0; i < names.count; i++) {
        const char *name =
            draft_word(draft->arena, str_concat(draft->arena, prefix, names.items[i]));
        strlist_push_unique(draft->arena, &pairs, str_format(draft->arena, "%s: %s", name, state));
    }
    if (pairs.count)
        buffer_format(&draft->targets, "    %s: {%s}%s\n", lead,
                      strlist_join(draft->arena, pairs, ", "), tail);
}

// Each variant switches on its own GPU code, and no other.
static void add_gpu_options(Draft *draft, const CmakeGuess *guess, const char *key,
                            const char *prefix)
{
    Arena *arena = draft->arena;
    StrList cuda = draft->cuda ? guess->cuda_options : (StrList){0};
    StrList rocm = draft->rocm ? guess->rocm_options : (StrList){0}, all = {0};
    strlist_extend(arena, &all, cuda);
    strlist_extend(arena, &all, rocm);
    add_switches(draft, key, prefix, all, "OFF", "");
    add_switches(draft, str_concat(arena, "cuda: {", key), prefix, cuda, "ON", "}");
    add_switches(draft, str_concat(arena, "rocm: {", key), prefix, rocm, "ON", "}");
}

static void add_own_archs(Draft *draft, const CmakeGuess *guess)
{
    if (guess->own_archs)
        buffer_add_text(&draft->targets,
                        "    # CMakeLists.txt sets its own architectures, which win "
                        "over \"archs\".\n    own_archs: true\n");
}

// One pattern for all, since a target under a condition may not be built.
static const char *output_pattern(Arena *arena, StrList files)
{
    const char *names = strlist_join(arena, files, ",");
    if (!files.count || strlen(names) > MOST_OUTPUT_BYTES)
        return NULL;
    return str_format(arena, files.count == 1 ? "**/%s" : "**/{%s}", names);
}

void init_describe_cmake(Draft *draft)
{
    Arena *arena = draft->arena;
    CmakeGuess guess = init_read_lists(arena);
    if (guess.project && !strchr(guess.project, '$'))
        draft->name = draft_name(arena, guess.project);
    take_gpu_facts(draft, &guess, true);
    buffer_format(&draft->targets, "  %s:\n    kind: cmake\n", draft_word(arena, draft->name));
    add_gpu_options(draft, &guess, "options", "");
    add_own_archs(draft, &guess);
    const char *pattern = output_pattern(arena, guess.files);
    buffer_format(&draft->targets,
                  "    # What goes from the build folder to dist/.%s\n"
                  "    # To ship what it installs: \"stages: [install]\" and "
                  "\"outputs: ['${out}/**']\".\n"
                  "    outputs: [%s]\n",
                  pattern ? "" : " Add the names of its programs.",
                  draft_word(arena, pattern ? pattern : "**/lib*.{so,a}"));
}

void init_describe_wheel(Draft *draft)
{
    Arena *arena = draft->arena;
    const char *project = init_file_text(arena, "pyproject.toml");
    const char *setup = init_file_text(arena, "setup.py");
    CmakeGuess guess = init_read_lists(arena);
    bool takes_options = strstr(project, "scikit_build_core") != NULL;
    take_gpu_facts(draft, &guess, takes_options);
    buffer_add_text(&draft->targets, "  wheel:\n    kind: wheel\n"
                                     "    # python: [3.10, 3.12]   # the default is python3\n");
    if (takes_options)
        add_gpu_options(draft, &guess, "config_settings", "cmake.define.");
    add_own_archs(draft, &guess);
    if (strstr(setup, "torch.utils") && !strstr(project, "[build-system]"))
        buffer_add_text(&draft->targets, "    # setup.py imports PyTorch, so it gets the installed "
                                         "packages.\n    isolation: false\n");
}
