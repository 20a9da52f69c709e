#include "os/channel.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#ifndef TCP_NOTSENT_LOWAT
#define TCP_NOTSENT_LOWAT 25 // glibc 2.17 lacks the name
#endif

enum {
    PIECE = 64 * 1024,
    SOCKET_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK
};

// A leading NUL puts the name in Linux's abstract namespace.
static int open_named(const char *name, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    if (length + 1 >= sizeof address.sun_path)
        return -1;
    memcpy(address.sun_path + 1, name, length + 1);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    int channel = socket(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (channel < 0)
        return -1;
    if (listens ? bind(channel, (struct sockaddr *)&address, size) == 0 &&
                      listen(channel, SOMAXCONN) == 0
                : connect(channel, (struct sockaddr *)&address, size) == 0)
        return channel;
    close(channel);
    return -1;
}

static int keep_if_ours(int channel)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (channel < 0 ||
        (getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid()))
        return channel;
    close(channel);
    return -1;
}

int channel_listen(const char *name)
{
    return open_named(name, true);
}

int channel_accept(int listener)
{
    return keep_if_ours(accept4(listener, NULL, NULL, SOCKET_FLAGS));
}

int channel_connect(const char *name)
{
    return keep_if_ours(open_named(name, false));
}

void channel_close(int channel)
{
    if (channel >= 0)
        close(channel);
}

bool channel_send_some(int channel, Bytes *rest)
{
    while (rest->size) {
        ssize_t sent = send(channel, rest->data, rest->size, MSG_NOSIGNAL);
        if (sent >= 0)
            *rest = (Bytes){rest->data + sent, rest->size - (size_t)sent};
        else if (errno != EINTR)
            return errno == EAGAIN;
    }
    return true;
}

bool channel_send(int channel, Bytes content, double seconds)
{
    while (channel_send_some(channel, &content) && content.size)
        if (poll(&(struct pollfd){channel, POLLOUT, 0}, 1, (int)(seconds * 1000)) == 0)
            return false;
    return !content.size;
}

bool channel_receive(int channel, Buffer *content)
{
    for (;;) {
        ssize_t got = recv(channel, buffer_reserve(content, PIECE), PIECE, 0);
        buffer_commit(content, got > 0 ? (size_t)got : 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            return got < 0 && errno == EAGAIN;
    }
}

void channel_wait(int channel, double seconds)
{
    poll(&(struct pollfd){channel, POLLIN, 0}, 1, (int)(seconds * 1000 + 0.999));
}

void channel_prepare_to_serve(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTTOU, SIG_IGN); // it warns from outside the terminal's foreground group
}

void channel_keep_backlog_short(int socket)
{
    int bytes = PIECE;
    setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &bytes, sizeof bytes);
}
