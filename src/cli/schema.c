// archway schema
#include "generate/schema.h"

#include "cli/cli.h"
#include "format/json_text.h"
#include "os/terminal.h"

static int run_schema(Invocation *invocation)
{
    Buffer text = {0};
    json_add_line(&text, schema_new(invocation->arena));
    terminal_write_output(buffer_bytes(&text));
    buffer_free(&text);
    return EXIT_DONE;
}

const CliCommand SCHEMA_COMMAND = {
    .name = "schema",
    .usage = "",
    .summary = "Print the manifest's JSON Schema, for editors",
    .example = "archway schema > archway.schema.json",
    .reads_no_settings = true,
    .run = run_schema,
};
