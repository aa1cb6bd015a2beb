/* The collector's abstract Unix socket, which serves only its own user. */
#pragma once

#include "format.h"

#include <stdbool.h>
#include <sys/types.h>

/* Returns a listening socket, or -1 with errno set. */
int socket_listen(const char *name);

/* Returns a connection and its process, or -1 when none is waiting. */
int socket_accept(int listener, pid_t *peer);

enum receipt { RECEIPT_NOT_YET, RECEIPT_REQUEST, RECEIPT_WITHOUT_DESCRIPTOR, RECEIPT_CLOSED };

/* `descriptor` is set to the one sent along, or -1. */
enum receipt socket_receive(int connection, char *request, int *descriptor);

/* Sends a request and waits for the answer. False if no collector of this user has the name. */
bool socket_ask(const char *name, enum request request, int wait_ms);
