/* Reads, unpacks and sieves JSON on a thread of its own, a little ahead of the parser. */
#pragma once

#include "read/kineto/json_sieve.h"
#include "read/trace/input.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define FEED_CHUNKS 8U

struct json_chunk {
    struct sieved sieved;
    int64_t offset; /* of its start, in the unpacked file */
    bool is_last;
};

struct json_feed {
    /* The thread's own, until it has stopped. */
    struct input *input;
    struct json_sieve sieve;
    VEC(char) raw; /* what the sieve has yet to take */
    int64_t offset;

    struct json_chunk chunks[FEED_CHUNKS];
    size_t taken;
    sem_t empty;
    sem_t full;
    atomic_bool is_stopping;
    bool has_thread;
    pthread_t thread;
};

void json_feed_start(struct json_feed *feed, struct input *input, const struct json_keys *keys);

/* The next chunk, which is valid until the next call. There is none after the last. */
const struct json_chunk *json_feed_next(struct json_feed *feed);

/* Frees the feed. Returns whether an unfinished token was left over. */
bool json_feed_stop(struct json_feed *feed);

/* Where the document begins: after any byte-order mark. */
size_t json_start(const char *text, size_t length);
