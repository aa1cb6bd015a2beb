#include "collect/process/thread_numbers.h"

/* So many later threads must have ended before a number is used again. */
#define ENDED_MIN (THREAD_NUMBERS_MAX / 2)

enum { IN_USE, ENDED, REVIVED /* but still among the ended */ };

/* 0 if there is none to be had. */
static uint32_t take_ended(struct thread_numbers *numbers) {
    if (numbers->first_ended >= ENDED_MIN) {
        VEC_DROP_FIRST(&numbers->ended, numbers->first_ended);
        numbers->first_ended = 0;
    }
    while (numbers->ended.count - numbers->first_ended > ENDED_MIN) {
        uint32_t number = numbers->ended.items[numbers->first_ended++];
        bool is_free = numbers->states.items[number] == ENDED;
        numbers->states.items[number] = IN_USE;
        if (is_free)
            return number;
    }
    return 0;
}

static void reindex(struct thread_numbers *numbers, const struct catalog *catalog) {
    map_free(&numbers->by_tid);
    for (uint32_t number = 1; number < catalog->threads.count; number++) {
        const struct thread *thread = &catalog->threads.items[number];
        map_put(&numbers->by_tid, pair_key(thread->process, thread->tid), number);
    }
}

uint32_t thread_numbers_get(struct thread_numbers *numbers, struct writer *writer, uint32_t process,
                            uint32_t tid) {
    struct catalog *catalog = &writer->catalog;
    uint32_t number = map_get(&numbers->by_tid, pair_key(process, tid));
    if (number && catalog->threads.items[number].process == process &&
        catalog->threads.items[number].tid == tid)
        return number;
    number = catalog->threads.count >= THREAD_NUMBERS_MAX ? take_ended(numbers) : 0;
    number = number ? number : (uint32_t)catalog->threads.count;
    VEC_EXTEND(&catalog->threads, (size_t)number + 1);
    VEC_EXTEND(&numbers->states, (size_t)number + 1);
    catalog->threads.items[number] = (struct thread){process, tid, 0};
    writer_define(writer, ENTRY_THREAD, number);
    map_put(&numbers->by_tid, pair_key(process, tid), number);
    if (numbers->by_tid.count > 2 * catalog->threads.count)
        reindex(numbers, catalog);
    return number;
}

void thread_numbers_revive(struct thread_numbers *numbers, uint32_t number) {
    if (numbers->states.items[number] == ENDED)
        numbers->states.items[number] = REVIVED;
}

void thread_numbers_release(struct thread_numbers *numbers, uint32_t number) {
    if (!number)
        return;
    if (numbers->states.items[number] == IN_USE)
        VEC_PUSH(&numbers->ended, number);
    numbers->states.items[number] = ENDED;
}

void thread_numbers_release_process(struct thread_numbers *numbers, const struct catalog *catalog,
                                    uint32_t process) {
    for (uint32_t number = 1; number < catalog->threads.count; number++)
        if (catalog->threads.items[number].process == process)
            thread_numbers_release(numbers, number);
}

void thread_numbers_free(struct thread_numbers *numbers) {
    map_free(&numbers->by_tid);
    VEC_FREE(&numbers->ended);
    VEC_FREE(&numbers->states);
}
