/* Takes each stack both from the cache and from libunwind, in the shapes that could set the two
 * apart. */
#include "check.h"
#include "stacks/native.h"

#include <alloca.h>
#include <sys/mman.h>

#define FRAME __attribute__((noinline))
/* Keeps the call before it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

enum { TURNS = 20, RING_BYTES = 1 << 20, COROUTINE_BYTES = 1 << 18 };

static struct recorder recorder;
static struct ring ring;
static unsigned hits;
static const void *probed_frame;

static FRAME void probe(void) {
    const void *frame = __builtin_frame_address(0);
    /* Both are volatile so that the compiler leaves one call, with one return address. */
    volatile uint64_t kept = native_cache_find(&recorder.native, frame, NULL);
    const void *volatile to_keep = kept ? NULL : frame;
    uint64_t unwound = native_unwind(&recorder, false, to_keep, NULL);
    CHECK(unwound && (!kept || kept == unwound));
    hits += kept != 0;
    probed_frame = frame;
    ring.tail = ring.head;
}

/* Each path makes a stack of its own, and all that are as long end at one address. */
static FRAME void descend(unsigned path, int levels) {
    if (!levels) {
        probe();
    } else if (path & 1) {
        descend(path >> 1, levels - 1);
        __asm__ volatile("nop");
    } else {
        descend(path >> 1, levels - 1);
    }
    STAY();
}

static void take_paths(unsigned paths, int levels) {
    for (volatile unsigned turn = 0; turn < TURNS * paths; turn++)
        descend(turn % paths, levels);
}

static void same_depth(void) {
    take_paths(4, 2);
    CHECK(hits == 4 * (TURNS - 2));
}

static void beyond_the_depth_limit(void) {
    take_paths(2, 2 * NATIVE_DEPTH_MAX);
    CHECK(hits);
}

static void more_stacks_than_fit(void) {
    for (int levels = 10; levels < 40; levels++)
        take_paths(NATIVE_CACHE_WAYS + levels % 2, levels);
    CHECK(hits && recorder.native.misses);
}

/* Ends at `bottom` wherever it starts, and writes nothing on the way. */
static FRAME void grow_to(const char *bottom) {
    char *room = alloca((size_t)((char *)__builtin_frame_address(0) - bottom));
    __asm__ volatile("" : : "r"(room));
    probe();
    STAY();
}

static FRAME void realign_and_grow_to(const char *bottom) {
    _Alignas(64) char aligned[64];
    char *room = alloca((size_t)(aligned - bottom));
    __asm__ volatile("" : : "r"(room), "r"(aligned));
    probe();
    STAY();
}

/* The deeper stack's return addresses linger in the room that the shallower one takes. */
static FRAME void from_either_depth(void (*grow)(const char *), const char *bottom, bool deeper) {
    if (deeper) {
        char *room = alloca(1024);
        __asm__ volatile("" : : "r"(room));
        from_either_depth(grow, bottom, false);
    } else {
        grow(bottom);
    }
    STAY();
}

/* Leaves its room unwritten, so the shallower stack's return addresses linger too. */
static FRAME void from_a_large_frame(void (*grow)(const char *), const char *bottom) {
    char room[1024];
    __asm__ volatile("" : : "r"(room));
    grow(bottom);
    STAY();
}

static void vary(void (*grow)(const char *)) {
    const char *bottom = (char *)__builtin_frame_address(0) - 8192;
    const void *first = NULL;
    for (volatile int turn = 0; turn < 3 * TURNS; turn++) {
        if (turn / 3 % 3 == 2)
            from_a_large_frame(grow, bottom);
        else
            from_either_depth(grow, bottom, turn / 3 % 3 == 0);
        first = first ? first : probed_frame;
        CHECK(probed_frame == first);
    }
}

static void frames_of_varying_size(void) {
    vary(grow_to);
    CHECK(hits);
}

static void realigned_frames(void) {
    vary(realign_and_grow_to);
}

static void probe_in_handler(int signal) {
    (void)signal;
    probe();
    STAY();
}

static void signal_frames(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = probe_in_handler}, NULL);
    for (int turn = 0; turn < TURNS; turn++)
        raise(SIGUSR1);
    CHECK(!hits);
}

static const char *coroutine_bottom;

static void coroutine(void) {
    for (volatile int turn = 0; turn < TURNS; turn++)
        grow_to(coroutine_bottom);
}

/* The second coroutine's stack ends where the first one's did, but its top is no longer mapped. */
static void shrinking_coroutines(void) {
    char *memory =
        mmap(NULL, COROUTINE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    coroutine_bottom = memory + COROUTINE_BYTES / 4;
    for (volatile size_t bytes = COROUTINE_BYTES; bytes >= COROUTINE_BYTES / 2; bytes /= 2) {
        ucontext_t here;
        ucontext_t there;
        CHECK(getcontext(&there) == 0);
        there.uc_stack = (stack_t){.ss_sp = memory, .ss_size = bytes};
        there.uc_link = &here;
        makecontext(&there, coroutine, 0);
        CHECK(swapcontext(&here, &there) == 0);
        CHECK(mprotect(memory + bytes / 2, bytes / 2, PROT_NONE) == 0);
    }
}

int main(int argc, char **argv) {
    static _Alignas(8) char data[RING_BYTES];
    recorder.writer = (struct ring_writer){&ring, data, RING_BYTES, 0};
    native_load();
    SCENARIO(same_depth);
    SCENARIO(beyond_the_depth_limit);
    SCENARIO(more_stacks_than_fit);
    SCENARIO(frames_of_varying_size);
    SCENARIO(realigned_frames);
    SCENARIO(signal_frames);
    SCENARIO(shrinking_coroutines);
    return 2;
}
