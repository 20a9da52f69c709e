// Opens the best libkernels.so that examples/runners has for this machine, and calls it.
//
//     cc load.c -o load $(pkg-config --cflags --libs archway-select) -ldl
//     ./load ../runners/dist
#include <archway_select.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef const char *Open(const char **device);
typedef const char *Sum(const float *values, int count, float *sum);

// Returns NULL, or what went wrong.
static const char *add_up(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    Open *open_device = library ? (Open *)dlsym(library, "kernels_open") : NULL;
    Sum *sum_values = open_device ? (Sum *)dlsym(library, "kernels_sum") : NULL;
    if (!sum_values)
        return dlerror();

    const float values[] = {1, 2, 3, 4};
    float sum = 0;
    const char *device = NULL, *failure = open_device(&device);
    if (!failure)
        failure = sum_values(values, 4, &sum);
    if (!failure)
        printf("%s: the sum is %g\n", device, sum);
    return failure;
}

int main(int count, char **arguments)
{
    const char *options[] = {"file=libkernels.so", NULL};
    ArchwaySelection *selection = archway_select(count > 1 ? arguments[1] : "dist", options);
    // It may have something to say when it succeeds too, such as why a GPU goes unused.
    if (*archway_selection_message(selection))
        fprintf(stderr, "%s\n", archway_selection_message(selection));
    int status = 1;
    if (archway_selection_status(selection) == ARCHWAY_SELECT_OK) {
        const char *visibility = archway_selection_variant(selection, 0, "visibility");
        if (*visibility) // hides the GPUs that the variant has no code for
            putenv(strdup(visibility));
        const char *failure = add_up(archway_selection_file(selection, "libkernels.so"));
        if (failure)
            fprintf(stderr, "%s\n", failure);
        status = failure != NULL;
    }
    archway_selection_free(selection);
    return status;
}
