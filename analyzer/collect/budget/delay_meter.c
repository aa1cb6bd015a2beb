#include "collect/budget/delay_meter.h"

#include "explain/ledger/own_delay.h"
#include "util/memory.h"

static void add_half(struct delay_meter *meter, struct launch_half half) {
    if (!meter->halves)
        meter->halves = allocate(RECENT_LAUNCHES * sizeof *meter->halves);
    struct launch_half *other = &meter->halves[half.correlation % RECENT_LAUNCHES];
    if (other->correlation != half.correlation) {
        *other = half;
    } else if (other->time && other->is_work != half.is_work) {
        int64_t wait = half.is_work ? half.time - other->time : other->time - half.time;
        meter->prompt_launches += wait <= PROMPT_START;
        other->time = 0;
    }
}

void delay_meter_add_call(struct delay_meter *meter, const struct call *call) {
    meter->blocked_ns = MIN(meter->blocked_ns + call_blocked_ns(call), END_OF_TIME);
    if (call->kind > CALL_MEMSET)
        return;
    meter->launches++;
    add_half(meter, (struct launch_half){call->correlation, false, call->end});
}

void delay_meter_add_work(struct delay_meter *meter, const struct work *work) {
    meter->work_ns = MIN(meter->work_ns + (work->end - work->start), END_OF_TIME);
    add_half(meter, (struct launch_half){work->correlation, true, work->start});
}

double delay_meter_read(struct delay_meter *meter, int64_t launch_cost, int64_t device_ns) {
    double prompt = (double)meter->prompt_launches * (double)launch_cost;
    double queued = (double)meter->launches * (double)launch_cost - prompt;
    double idle = (double)MAX(device_ns - meter->work_ns, 0);
    double delay = prompt + MIN(MAX(queued - (double)meter->blocked_ns, 0), idle);
    *meter = (struct delay_meter){.halves = meter->halves};
    return delay;
}

void delay_meter_free(struct delay_meter *meter) {
    free(meter->halves);
}
