/* Time, waits, locks and messages. All bypass the libc functions that a profiler hooks, because
 * the real driver's waits are invisible to it too. */
#ifndef SIM_OS_H
#define SIM_OS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef atomic_int sim_mutex;

uint64_t sim_now(void);
void sim_sleep(uint64_t duration_ns);
void sim_wait_until(uint64_t deadline_ns);
void sim_lock(sim_mutex *mutex);
void sim_unlock(sim_mutex *mutex);
void sim_sleep_while_zero(atomic_int *word);
void sim_wake(atomic_int *word);
/* Detached, and with every signal blocked. */
void sim_start_thread(void *(*function)(void *));
uint32_t sim_thread_id(void);
void sim_write(int descriptor, const char *bytes, size_t count);
bool sim_has_ended(int process_id);
/* System V shared memory needs no descriptor, which a job could see or close, and no file. A new
 * segment is marked for removal at once, so it goes with its last user however that ends; until
 * then Linux still lets others attach it. Both return NULL on failure. */
void *sim_segment_create(size_t bytes, int *segment);
void *sim_segment_attach(int segment, int flags);
void *sim_zeroed(size_t bytes);
char *sim_copy_text(const char *text);
__attribute__((format(printf, 1, 2))) void sim_say(const char *format, ...);
__attribute__((format(printf, 1, 2), noreturn)) void sim_abort(const char *format, ...);

static inline uint64_t sim_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t sim_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

#endif
