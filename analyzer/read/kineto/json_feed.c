#include "read/kineto/json_feed.h"

/* Small enough to stay in the cache between the sieve and the parser. */
#define CHUNK_BYTES (128U << 10)

size_t json_start(const char *text, size_t length) {
    static const char MARK[] = "\xef\xbb\xbf";
    return length >= strlen(MARK) && memcmp(text, MARK, strlen(MARK)) == 0 ? strlen(MARK) : 0;
}

static void fill(struct json_feed *feed, struct json_chunk *chunk) {
    /* Doubling keeps a long string from being scanned many times. */
    size_t wanted = MAX(CHUNK_BYTES, feed->raw.count);
    VEC_RESERVE(&feed->raw, feed->raw.count + wanted + SIEVE_SLACK);
    size_t fresh = input_read(feed->input, feed->raw.items + feed->raw.count, wanted);
    feed->raw.count += fresh;
    if (!feed->offset)
        memset(feed->raw.items, ' ', json_start(feed->raw.items, feed->raw.count));
    size_t used = json_sieve_run(&feed->sieve, feed->raw.items, feed->raw.count, &chunk->sieved);
    chunk->offset = feed->offset;
    chunk->is_last = !fresh || feed->sieve.excess;
    feed->offset += (int64_t)used;
    VEC_DROP_FIRST(&feed->raw, used);
}

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *run(void *context) {
    struct json_feed *feed = context;
    for (size_t filled = 0;; filled++) {
        wait_for(&feed->empty);
        if (atomic_load(&feed->is_stopping))
            return NULL;
        struct json_chunk *chunk = &feed->chunks[filled % FEED_CHUNKS];
        fill(feed, chunk);
        bool is_last = chunk->is_last;
        sem_post(&feed->full);
        if (is_last)
            return NULL;
    }
}

void json_feed_start(struct json_feed *feed, struct input *input, const struct json_keys *keys) {
    *feed = (struct json_feed){.input = input, .sieve = {.keys = keys}};
    sem_init(&feed->empty, 0, FEED_CHUNKS);
    sem_init(&feed->full, 0, 0);
    feed->has_thread = pthread_create(&feed->thread, NULL, run, feed) == 0;
}

const struct json_chunk *json_feed_next(struct json_feed *feed) {
    if (!feed->has_thread) {
        fill(feed, feed->chunks);
        return feed->chunks;
    }
    if (feed->taken)
        sem_post(&feed->empty);
    wait_for(&feed->full);
    return &feed->chunks[feed->taken++ % FEED_CHUNKS];
}

bool json_feed_stop(struct json_feed *feed) {
    atomic_store(&feed->is_stopping, true);
    sem_post(&feed->empty);
    if (feed->has_thread)
        pthread_join(feed->thread, NULL);
    sem_destroy(&feed->empty);
    sem_destroy(&feed->full);
    for (size_t i = 0; i < FEED_CHUNKS; i++) {
        VEC_FREE(&feed->chunks[i].sieved.text);
        VEC_FREE(&feed->chunks[i].sieved.marks);
    }
    bool has_leftover = feed->raw.count > 0;
    VEC_FREE(&feed->raw);
    return has_leftover;
}
