#include "read/kineto/json_reader.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define SLOTS 8U

struct slot {
    json_text text;
    struct json_piece piece;
    bool has_next;
};

/* A second thread reads, unpacks and cuts, a little ahead of the parser. */
struct feed {
    struct json_cutter cutter; /* that thread's, until it has stopped */
    struct slot slots[SLOTS];
    sem_t empty;
    sem_t full;
    atomic_bool is_stopping;
};

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

static bool fill(struct feed *feed, size_t number) {
    struct slot *slot = &feed->slots[number % SLOTS];
    wait_for(&feed->empty);
    bool has_next =
        !atomic_load(&feed->is_stopping) && json_cut(&feed->cutter, &slot->text, &slot->piece);
    slot->has_next = has_next;
    sem_post(&feed->full);
    return has_next;
}

static void *fill_all(void *feed) {
    for (size_t number = 0; fill(feed, number);)
        number++;
    return NULL;
}

/* Returns whether every piece was sound. */
static bool parse_all(struct feed *feed, struct json_parser *parser, int64_t *offset) {
    pthread_t thread;
    bool has_thread = pthread_create(&thread, NULL, fill_all, feed) == 0;
    bool is_sound = true;
    bool has_next = true;
    for (size_t number = 0; is_sound && has_next; number++) {
        if (!has_thread)
            fill(feed, number);
        wait_for(&feed->full);
        const struct slot *slot = &feed->slots[number % SLOTS];
        is_sound = json_parse(parser, &slot->piece, offset);
        has_next = slot->has_next;
        atomic_store(&feed->is_stopping, !is_sound);
        sem_post(&feed->empty);
    }
    if (has_thread)
        pthread_join(thread, NULL);
    return is_sound;
}

struct ending json_read(struct input *input, const struct json_handler *handler) {
    struct json_keys keys = {0};
    for (size_t number = 1; number < handler->key_count; number++) {
        const char *name = handler->keys[number];
        keys.slots[json_key_slot(&keys, name, strlen(name))] =
            (struct json_key){name, (uint8_t)strlen(name), (uint8_t)number};
    }
    struct feed feed = {.cutter = {.input = input, .keys = &keys}};
    sem_init(&feed.empty, 0, SLOTS);
    sem_init(&feed.full, 0, 0);
    struct json_parser *parser = json_parser_create(handler, &keys);
    struct ending ending = {0};
    if (!parse_all(&feed, parser, &ending.offset) || feed.cutter.is_damaged) {
        ending.kind = ENDING_DAMAGED;
        /* How far past the damage the cutter had got is a matter of chance. */
        free(input->refusal);
        input->refusal = NULL;
    } else if (input->ending.kind != ENDING_WHOLE) {
        ending.kind = input->ending.kind;
    } else if (!feed.cutter.is_finished) {
        ending.kind = ENDING_CUT;
    }
    json_parser_free(parser);
    sem_destroy(&feed.empty);
    sem_destroy(&feed.full);
    for (size_t i = 0; i < SLOTS; i++)
        VEC_FREE(&feed.slots[i].text);
    VEC_FREE(&feed.cutter.rest);
    return ending;
}
