#include "network/action_tree.h"

#include "base/path.h"

#include <stdlib.h>
#include <string.h>

typedef VEC(Reapi__Node *) Nodes;

typedef struct Folder {
    Reapi__Node *node; // in its parent; NULL at the top
    Nodes files, folders;
} Folder;

typedef struct Tree {
    Arena *arena;
    Map by_path;
    VEC(Folder *) folders; // each after its parent
} Tree;

static BlobName add_message(Arena *arena, Parcels *parcels, const void *message)
{
    Bytes content = reapi_pack_in(arena, message);
    Parcel parcel = {.blob = {blob_name_of(content), content}};
    VEC_PUSH(arena, parcels, parcel);
    return parcel.blob.name;
}

static Reapi__Node *add_node(Arena *arena, Nodes *nodes, const char *path)
{
    Reapi__Node *node = reapi_new(arena, &reapi__node__descriptor);
    node->name = (char *)path_name(path);
    VEC_PUSH(arena, nodes, node);
    return node;
}

static Folder *folder_at(Tree *tree, const char *path)
{
    Folder *folder = map_get(&tree->by_path, path);
    if (folder)
        return folder;
    folder = ARENA_NEW(tree->arena, Folder);
    if (!str_equal(path, ".") && !str_equal(path, "/"))
        folder->node =
            add_node(tree->arena, &folder_at(tree, path_folder(tree->arena, path))->folders, path);
    map_put(tree->arena, &tree->by_path, path, folder);
    VEC_PUSH(tree->arena, &tree->folders, folder);
    return folder;
}

static int compare_nodes(const void *a, const void *b)
{
    return strcmp((*(Reapi__Node *const *)a)->name, (*(Reapi__Node *const *)b)->name);
}

static Reapi__Node **sorted(Nodes nodes)
{
    if (nodes.count)
        qsort(nodes.items, nodes.count, sizeof(void *), compare_nodes);
    return nodes.items;
}

static BlobName add_inputs(Arena *arena, const Action *action, Parcels *parcels)
{
    Tree tree = {.arena = arena};
    folder_at(&tree, ".");
    for (size_t i = 0; i < action->inputs.count; i++) {
        const ActionInput *input = &action->inputs.items[i];
        const char *path = input->name;
        Parcel parcel = {{.name = {input->digest, input->size}}, input->path};
        Reapi__Node *node =
            add_node(arena, &folder_at(&tree, path_folder(arena, path))->files, path);
        node->digest = reapi_digest(arena, parcel.blob.name);
        node->is_executable = input->executable;
        VEC_PUSH(arena, parcels, parcel);
    }
    BlobName name = {0};
    for (size_t i = tree.folders.count; i-- > 0;) {
        const Folder *folder = tree.folders.items[i];
        Reapi__Directory directory = REAPI__DIRECTORY__INIT;
        directory.files = sorted(folder->files);
        directory.n_files = folder->files.count;
        directory.directories = sorted(folder->folders);
        directory.n_directories = folder->folders.count;
        name = add_message(arena, parcels, &directory);
        if (folder->node)
            folder->node->digest = reapi_digest(arena, name);
    }
    return name;
}

static int compare_pairs(const void *a, const void *b)
{
    const Reapi__Pair *first = *(Reapi__Pair *const *)a;
    const Reapi__Pair *second = *(Reapi__Pair *const *)b;
    int order = strcmp(first->name, second->name);
    return order ? order : strcmp(first->value, second->value);
}

// From NAME=VALUE, sorted.
static Reapi__Pair **pairs_of(Arena *arena, StrList texts)
{
    Reapi__Pair **pairs = arena_alloc(arena, (texts.count + 1) * sizeof(void *));
    for (size_t i = 0; i < texts.count; i++) {
        const char *text = texts.items[i] + strspn(texts.items[i], " ");
        const char *equals = strchrnul(text, '=');
        pairs[i] = reapi_new(arena, &reapi__pair__descriptor);
        pairs[i]->name = str_slice(arena, text, (size_t)(equals - text));
        pairs[i]->value = (char *)equals + (*equals != '\0');
    }
    qsort(pairs, texts.count, sizeof(void *), compare_pairs);
    return pairs;
}

static Reapi__Platform *platform_of(Arena *arena, const char *setting)
{
    if (!setting)
        return NULL;
    StrList properties = str_split(arena, setting, ",");
    Reapi__Platform *platform = reapi_new(arena, &reapi__platform__descriptor);
    platform->properties = pairs_of(arena, properties);
    platform->n_properties = properties.count;
    return platform;
}

BlobName action_tree_build(Arena *arena, const ReapiServer *server, const Action *action,
                           Parcels *parcels)
{
    StrList outputs = {0};
    strlist_extend(arena, &outputs, action->outputs);
    strlist_sort(outputs);
    Reapi__Command command = REAPI__COMMAND__INIT;
    command.arguments = (char **)action->arguments.items;
    command.n_arguments = action->arguments.count;
    command.environment_variables = pairs_of(arena, action->environment);
    command.n_environment_variables = action->environment.count;
    command.platform = platform_of(arena, server->channel.settings->remote_platform);
    // A newer server ignores the old list, but its workers may be older than it says.
    command.output_files = command.output_paths = (char **)outputs.items;
    command.n_output_files = outputs.count;
    command.n_output_paths = server->capabilities.has_output_paths ? outputs.count : 0;

    Reapi__Action message = REAPI__ACTION__INIT;
    message.input_root_digest = reapi_digest(arena, add_inputs(arena, action, parcels));
    message.command_digest = reapi_digest(arena, add_message(arena, parcels, &command));
    message.platform = command.platform;
    return add_message(arena, parcels, &message);
}
