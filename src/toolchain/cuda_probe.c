// Asks an nvcc for its version, its architectures and its folders.
//
// The step's output is its answer, as lines of NAME=VALUE, so the cache replays it like any other.
#include "base/path.h"
#include "format/quoting.h"
#include "os/file.h"
#include "toolchain/cuda.h"
#include "toolchain/probe.h"

#include <stdlib.h>
#include <string.h>

typedef struct Probe {
    Arena *arena;
    CudaToolkit *toolkit;
    const char *host_compiler;
    Step *version, *help, *plan;
} Probe;

// The variables of nvcc.profile that say where things are.
static const char *const PROFILE_VARIABLES[] = {
    "#$ _HERE_=", "#$ TOP=", "#$ INCLUDES=", "#$ SYSTEM_INCLUDES=", "#$ LIBRARIES=", NULL};

static void describe(Step *step, const Probe *probe)
{
    Arena *arena = step_arena(step);
    Buffer *answer = &step->result.output;
    const char *banner = probe_line(arena, buffer_bytes(&probe->version->result.output),
                                    "Cuda compilation tools, release ");
    const char *release = strstr(banner, ", V");
    if (!release) {
        step_fail(step, "it doesn't answer --version as nvcc does");
        return;
    }
    buffer_format(answer, "release=%s\narchs=", release + strlen(", V"));

    CudaArchs archs = cuda_archs_scan(arena, buffer_text(&probe->help->result.output));
    for (size_t i = 0; i < archs.count; i++)
        buffer_format(answer, " sm_%s", cuda_arch_text(arena, archs.items[i]));
    buffer_add_char(answer, '\n');

    Bytes plan = buffer_bytes(&probe->plan->result.messages);
    for (const char *const *name = PROFILE_VARIABLES; *name; name++)
        buffer_format(answer, "%s%s\n", *name + strlen("#$ "), probe_line(arena, plan, *name));
}

// The key covers the file that was run, which may be a script around the real nvcc.
static void report_real_nvcc(Step *step)
{
    Arena *arena = step_arena(step);
    const char *here = probe_line(arena, buffer_bytes(&step->result.output), "_HERE_=");
    Witness *witness = witness_new(arena, engine_files(step->engine), step->started_ns);
    for (const char *const *name = (const char *const[]){"nvcc", "nvcc.profile", NULL}; *name;
         name++)
        if (witness_lookup(witness, here, *name) == FILE_REGULAR)
            witness_file(witness, path_join(arena, here, *name));
    if (witness_finish(witness, &step->facts))
        step->reason = "input-changed";
}

static void gather_answers(Step *step)
{
    const Probe *probe = step->context;
    const Step *parts[] = {probe->version, probe->help, probe->plan};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!probe_part_succeeded(step, parts[i]))
            return;
    describe(step, probe);
    if (step->result.output.size)
        report_real_nvcc(step);
}

static Step *ask(Step *step, const char *const *arguments)
{
    const Probe *probe = step->context;
    Arena *arena = step_arena(step);
    StrList command = {0};
    strlist_push(arena, &command, probe->toolkit->nvcc);
    Step *part = probe_ask(step, command, arguments, gather_answers);
    // nvcc adds to these instead of setting them, and the answer mustn't depend on the caller.
    STRLIST_ADD(arena, &part->command.environment, "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS",
                "INCLUDES", "SYSTEM_INCLUDES", "LIBRARIES");
    return part;
}

static void ask_nvcc(Step *step)
{
    Probe *probe = step->context;
    probe->version = ask(step, (const char *const[]){"--version", NULL});
    probe->help = ask(step, (const char *const[]){"--help", NULL});
    probe->plan = ask(step, (const char *const[]){"--dryrun", "-ccbin", probe->host_compiler, "-E",
                                                  "-x", "cu", "/dev/null", NULL});
}

static void add_folder(Arena *arena, StrList *folders, const char *path)
{
    const char *real = file_real_path(arena, path);
    if (real && file_is_folder(real))
        strlist_push_unique(arena, folders, real);
}

static void read_include_folders(Arena *arena, CudaToolkit *toolkit, const char *flags)
{
    StrList words = split_response_file(arena, flags);
    for (size_t i = 0; i < words.count; i++) {
        const char *attached = str_after(words.items[i], "-I");
        add_folder(arena, &toolkit->include_folders, attached ? attached : words.items[i]);
    }
}

static void read_library_folders(Arena *arena, CudaToolkit *toolkit, const char *flags)
{
    StrList words = split_response_file(arena, flags);
    for (size_t i = 0; i < words.count; i++) {
        const char *folder = str_after(words.items[i], "-L");
        if (folder)
            add_folder(arena,
                       str_ends(folder, "/stubs") ? &toolkit->stub_folders
                                                  : &toolkit->library_folders,
                       folder);
    }
    // pip installs into lib/, while the profile that comes with it says lib64/.
    if (!toolkit->library_folders.count) {
        add_folder(arena, &toolkit->library_folders, path_join(arena, toolkit->top, "lib"));
        add_folder(arena, &toolkit->stub_folders, path_join(arena, toolkit->top, "lib/stubs"));
    }
}

static void read_answer(Arena *arena, CudaToolkit *toolkit, Bytes answer)
{
    toolkit->release = probe_line(arena, answer, "release=");
    char *end = NULL;
    toolkit->support.version.major = (unsigned)strtoul(toolkit->release, &end, 10);
    toolkit->support.version.minor = *end ? (unsigned)strtoul(end + 1, NULL, 10) : 0;
    toolkit->support.archs = cuda_archs_scan(arena, probe_line(arena, answer, "archs="));
    toolkit->programs = probe_line(arena, answer, "_HERE_=");
    toolkit->top = probe_line(arena, answer, "TOP=");
    if (!*toolkit->top) {
        toolkit->problem = "it has no nvcc.profile beside it";
        return;
    }
    read_include_folders(arena, toolkit, probe_line(arena, answer, "INCLUDES="));
    read_include_folders(arena, toolkit, probe_line(arena, answer, "SYSTEM_INCLUDES="));
    read_library_folders(arena, toolkit, probe_line(arena, answer, "LIBRARIES="));
}

static void finish(Step *step)
{
    const Probe *probe = step->context;
    if (step_succeeded(step))
        read_answer(probe->arena, probe->toolkit, buffer_bytes(&step->result.output));
    else
        probe->toolkit->problem = probe_problem(probe->arena, step);
}

void cuda_probe_add(Engine *engine, Arena *arena, CudaToolkit *toolkit, const char *host_compiler)
{
    Probe *probe = ARENA_NEW(arena, Probe);
    *probe = (Probe){.arena = arena, .toolkit = toolkit, .host_compiler = host_compiler};

    StrList command = {0};
    strlist_push(arena, &command, toolkit->nvcc);
    Step *step = probe_add(engine, "nvcc 1", command);
    step->context = probe;
    step->missed = ask_nvcc;
    step->finished = finish;
}

CudaArchs cuda_native_archs(Arena *arena, const CudaToolkit *toolkit)
{
    Command command = {0};
    strlist_push(arena, &command.arguments,
                 path_join(arena, toolkit->programs, "__nvcc_device_query"));
    CudaArchs archs = {0};
    ProcessResult result = {0};
    if (process_run(&command, &result, NULL) && result.status == 0) {
        StrList words = str_split(arena, buffer_text(&result.output), ",; \n");
        for (size_t i = 0; i < words.count; i++) {
            CudaArch arch;
            if (cuda_arch_parse(words.items[i], &arch) && !cuda_archs_have(archs, arch))
                VEC_PUSH(arena, &archs, arch);
        }
    }
    process_result_free(&result);
    return archs;
}
