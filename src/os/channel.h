// Stream sockets between the processes of one user on one machine. They have names but no files, so
// nothing is left behind. Descriptors are -1 for none.
#pragma once

#include "base/buffer.h"

int channel_listen(const char *name);
// Neither waits, and both refuse another user's process.
int channel_accept(int listener);
int channel_connect(const char *name);
void channel_close(int channel);

// Sends what fits now, and takes it off the front of `rest`. False if the other end has gone.
bool channel_send_some(int channel, Bytes *rest);
// Sends all. False also if the other end takes nothing for `seconds`.
bool channel_send(int channel, Bytes content, double seconds);
// Appends what has arrived. False once the other end has gone.
bool channel_receive(int channel, Buffer *content);
// Sleeps until something arrives or the time is up.
void channel_wait(int channel, double seconds);
// Lets this process hold as many descriptors as the system allows, and outlive a broken pipe.
void channel_prepare_to_serve(void);

// For a TCP socket: holds back little that is unsent, so that what it has taken shows its progress.
void channel_keep_backlog_short(int socket);
