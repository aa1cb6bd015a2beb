/* The recording's numbers for threads. A long job can start millions, and a reader needs memory for
 * each number, so past a limit the one whose thread ended longest ago is used again. */
#pragma once

#include "store/writer.h"

struct thread_numbers {
    struct map by_tid;   /* with the process; it may still lead to a number that has moved on */
    VEC(uint32_t) ended; /* oldest first, from `first_ended` */
    size_t first_ended;
    VEC(uint8_t) states; /* by number */
};

/* A thread that has ended keeps its number for a while, since CUPTI's records of it come late. */
uint32_t thread_numbers_get(struct thread_numbers *numbers, struct writer *writer, uint32_t process,
                            uint32_t tid);

/* The kernel may give a new thread the id of one that has ended. */
void thread_numbers_revive(struct thread_numbers *numbers, uint32_t number);
void thread_numbers_release(struct thread_numbers *numbers, uint32_t number);
void thread_numbers_release_process(struct thread_numbers *numbers, const struct catalog *catalog,
                                    uint32_t process);

void thread_numbers_free(struct thread_numbers *numbers);
