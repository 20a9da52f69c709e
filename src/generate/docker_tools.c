#include "generate/docker_tools.h"

#include "generate/docker_text.h"

#include <string.h>

#define DOWNLOADS "/var/cache/downloads"

const char DOCKER_DOWNLOADS_MOUNT[] = "--mount=type=cache,id=archway-downloads,target=" DOWNLOADS;

// Only the system's own lists change, as other vendors' folders are called "ubuntu" too.
static const char APT_MIRROR_STEP[] =
    "ARG APT_MIRROR\n"
    "RUN [ -z \"$APT_MIRROR\" ] || { to=$(printf %s \"${APT_MIRROR%/}\" | sed 's/[,&\\]/\\\\&/g'); "
    "\\\n"
    "    for f in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources \\\n"
    "        /etc/apt/sources.list.d/ubuntu.sources; do \\\n"
    "        [ ! -e $f ] || sed -E -i \"s,https?://[^/ ]+/(debian|ubuntu),$to/\\1,\" $f || exit; "
    "done; }\n";

static const char *const INSTALL[] = {
    [INSTALLER_APT] = "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y "
                      "--no-install-recommends",
    [INSTALLER_YUM] = "yum install -y",
};

static void add_assignments(Arena *arena, Buffer *out, const char *instruction, StrList assignments)
{
    for (size_t i = 0; i < assignments.count; i++) {
        const char *text = assignments.items[i], *sign = strchr(text, '=');
        if (sign)
            text = str_format(arena, "%.*s=%s", (int)(sign - text), text,
                              docker_word(arena, sign + 1));
        buffer_format(out, "%s %s\n", instruction, text);
    }
}

const char *docker_tools_arguments(Arena *arena, const Container *container)
{
    Buffer out = {0};
    // With no default, since even an empty one would hide the image's own value.
    buffer_add_text(&out, "ARG PIP_INDEX_URL\nARG UV_DEFAULT_INDEX\nARG GOPROXY\n");
    add_assignments(arena, &out, "ARG", container->arguments);
    return buffer_finish(&out, arena);
}

// The names are the script's arguments, so that no shell reads them.
static void add_packages(Arena *arena, Buffer *out, const DockerImage *image, StrList wanted)
{
    StrList packages = {0}, command = {0};
    strlist_extend(arena, &packages, image->packages);
    for (size_t i = 0; i < wanted.count; i++)
        strlist_push_unique(arena, &packages, wanted.items[i]);
    if (!packages.count)
        return;
    if (image->installer != INSTALLER_YUM)
        buffer_add_text(out, APT_MIRROR_STEP);
    const char *script;
    if (image->installer == INSTALLER_UNKNOWN)
        script = str_format(arena,
                            "if command -v apt-get; then %s \"$@\"; elif command -v dnf; then dnf "
                            "install -y \"$@\"; else %s \"$@\"; fi",
                            INSTALL[INSTALLER_APT], INSTALL[INSTALLER_YUM]);
    else
        script = str_format(arena, "%s%s%s \"$@\"", INSTALL[image->installer],
                            image->repository ? " --enablerepo=" : "",
                            image->repository ? image->repository : "");
    STRLIST_ADD(arena, &command, "/bin/sh", "-c", script, "install");
    strlist_extend(arena, &command, packages);
    buffer_format(out, "RUN %s\n", docker_array(arena, command));
}

const char *docker_tools_text(Arena *arena, const DockerImage *image, const Container *container)
{
    Buffer out = {0};
    add_packages(arena, &out, image, container->packages);
    buffer_add_text(&out, docker_tools_arguments(arena, container));
    buffer_add_text(&out, "ENV PIP_CACHE_DIR=" DOWNLOADS "/pip UV_CACHE_DIR=" DOWNLOADS
                          "/uv UV_LINK_MODE=copy \\\n    GOCACHE=" DOWNLOADS
                          "/go-build GOMODCACHE=" DOWNLOADS "/go\n");
    add_assignments(arena, &out, "ENV", container->environment);
    StrList path = {0};
    strlist_extend(arena, &path, container->path);
    strlist_extend(arena, &path, image->path);
    if (path.count)
        buffer_format(&out, "ENV PATH=\"%s:${PATH}\"\n",
                      docker_escape(arena, strlist_join(arena, path, ":")));
    for (size_t i = 0; i < container->copy.count; i++) {
        StrList paths = {0};
        const char *file = str_concat(arena, "./", container->copy.items[i].text);
        STRLIST_ADD(arena, &paths, file, file);
        buffer_format(&out, "COPY %s\n", docker_paths(arena, paths));
    }
    for (size_t i = 0; i < container->setup.count; i++) {
        StrList command = {0};
        // buildah's chroot doesn't look for a program on the image's PATH.
        if (!strchr(container->setup.items[i].items[0], '/'))
            STRLIST_ADD(arena, &command, "/bin/sh", "-c", "\"$@\"", "setup");
        strlist_extend(arena, &command, container->setup.items[i]);
        buffer_format(&out, "RUN %s \\\n    %s\n", DOCKER_DOWNLOADS_MOUNT,
                      docker_array(arena, command));
    }
    return buffer_finish(&out, arena);
}
