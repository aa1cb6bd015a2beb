/* The timeline, for streams, events and the backlog. Nothing runs: a stream is the time until which
 * it is busy, and an operation gets its times as soon as those of all before it are known. */
#ifndef SIM_TIMELINE_H
#define SIM_TIMELINE_H

#include "core/os.h"
#include "core/stream.h"

enum { SIM_QUEUE_LIMIT = 1024, SIM_KEPT_STARTS = 2 * SIM_QUEUE_LIMIT };

struct CUstream_st {
    struct sim_stream_info info;
    struct sim_device *device;
    bool began_capture, in_backlog;
    uint64_t busy_until, submitted, started, recent_starts[SIM_KEPT_STARTS];
    CUstream next;
};

/* Guards every stream and event, and must be held for all that follows. */
extern sim_mutex sim_timeline_mutex;

static inline bool sim_is_blocking(CUstream stream) {
    return !(stream->info.flags & CU_STREAM_NON_BLOCKING);
}

uint64_t sim_drained_at(CUstream stream);
void sim_occupy_until(CUstream stream, uint64_t end_ns);
/* When the stream's next launch starts. Call it once for each. */
uint64_t sim_start_launch(CUstream stream, uint64_t earliest_ns);
/* Gives times to operations that run back to back. */
void sim_run_works(CUstream stream, struct sim_work *works, size_t count, uint64_t start_ns);

/* stream.c: this one takes the lock, and turns the handles of the default streams into streams. */
CUstream sim_lock_stream(const struct sim_call *call, CUstream handle);
/* Draws the stream into the capture that has this id. */
void sim_join_capture(CUstream stream, uint32_t capture_id);
/* Without the lock: returns as a call that waited for this time would. */
CUresult sim_return_after(const struct sim_call *call, uint64_t time_ns);

#endif
