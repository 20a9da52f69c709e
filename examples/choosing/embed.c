// One file that holds every variant of examples/runners. It unpacks the best one, and runs it.
//
//     archway package -C ../runners --format payload
//     cc embed.c -o embed -I ../runners/dist/packages/payloads/linux-amd64
//        $(pkg-config --cflags --libs archway-select archway-unpack)
#include <archway_select.h>
#include <archway_unpack.h>
#include <payloads.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    (void)count;
    const char *options[] = {"file=runner", NULL};
    const ArchwayPayload *index = archway_payload_find(archway_payloads, ARCHWAY_SELECT_INDEX);
    ArchwaySelection *selection = archway_select_from_index(index->data, index->size, options);
    if (*archway_selection_message(selection))
        fprintf(stderr, "%s\n", archway_selection_message(selection));
    if (archway_selection_status(selection) != ARCHWAY_SELECT_OK)
        return 1;

    ArchwayUnpacked *unpacked =
        archway_unpack_from_memory(archway_payloads, archway_selection_name(selection), NULL);
    if (archway_unpacked_status(unpacked) != ARCHWAY_UNPACK_OK) {
        fprintf(stderr, "%s\n", archway_unpacked_message(unpacked));
        return 1;
    }
    const char *visibility = archway_selection_variant(selection, 0, "visibility");
    if (*visibility) // hides the GPUs that the variant has no code for
        putenv(strdup(visibility));
    const char *runner = archway_selection_file(selection, "runner");
    execv(archway_unpacked_file(unpacked, runner), arguments);
    perror(runner);
    return 1;
}
