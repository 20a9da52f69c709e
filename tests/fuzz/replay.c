// In libFuzzer's place, so that any compiler can build the harnesses: fuzz --harness=NAME FILE...
#include "harness.h"
#include "os/file.h"

int main(int argc, char **argv)
{
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 2; i < argc; i++) {
        Arena arena = {0};
        Buffer content = {0};
        fprintf(stderr, "%s\n", argv[i]);
        REQUIRE(file_read(argv[i], &content, NULL));
        // A copy of the exact size, so that ASan sees a read past its end.
        LLVMFuzzerTestOneInput(arena_copy(&arena, content.data, content.size), content.size);
        buffer_free(&content);
        arena_free(&arena);
    }
    return 0;
}
