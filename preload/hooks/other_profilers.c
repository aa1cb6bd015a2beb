/* As with CUDA's functions, each argument is passed on as one machine word. */
#include "hooks/other_profilers.h"

#include "cupti/buffers.h"
#include "cupti/old_clients.h"
#include "cupti/subscription.h"
#include "cupti/tracing.h"
#include "cupti_abi.h"
#include "hooks/cuda_resolve.h"

static _Atomic buffer_completion their_completion;

/* CUPTI may return one of our buffers to whoever registered last, who would free it. */
static void complete_theirs(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                            size_t filled) {
    if (!buffers_release(buffer))
        their_completion(context, stream, buffer, size, filled);
}

static ALWAYS_INLINE int pass_on(const char *name, cupti_call real, struct arguments words) {
    return subscription_bars_old_clients()
               ? old_clients_call(name, real, words)
               : real(words.at[0], words.at[1], words.at[2], words.at[3]);
}

/* For the calls that only work for a client that has CUPTI to itself. */
static ALWAYS_INLINE int take(const char *name, cupti_call real, struct arguments words) {
    tracing_give_way();
    return pass_on(name, real, words);
}

/* A call that was under way may have taken one more buffer, which must not get their records. */
static int take_buffers(const char *name, cupti_call real, struct arguments words) {
    tracing_give_way();
    bool has_lent = words.at[1] && subscription_was_given_up() && !subscription_bars_old_clients();
    if (has_lent) {
        their_completion = (buffer_completion)words.at[1];
        words.at[1] = (word)complete_theirs;
    }
    int error = pass_on(name, real, words);
    if (!error && has_lent && buffers_watermark(UINT64_MAX) < UINT64_MAX)
        cupti.ActivityFlushAll(0);
    return error;
}

static void note_kind(word kind, bool is_on) {
    if ((int)kind == ABI_KIND_KERNEL || (int)kind == ABI_KIND_SERIAL_KERNEL)
        tracing_note_other_profiler(is_on);
}

static ALWAYS_INLINE int enable(const char *name, cupti_call real, struct arguments words) {
    tracing_give_way();
    note_kind(words.at[0], true);
    return pass_on(name, real, words);
}

static ALWAYS_INLINE int disable(const char *name, cupti_call real, struct arguments words) {
    note_kind(words.at[0], false);
    return take(name, real, words);
}

static ALWAYS_INLINE int finalize(const char *name, cupti_call real, struct arguments words) {
    tracing_note_other_profiler(false);
    return take(name, real, words);
}

static ALWAYS_INLINE int switch_own(const char *name, cupti_call real, struct arguments words) {
    note_kind(words.at[1], strstr(name, "Enable") != NULL);
    return real(words.at[0], words.at[1], words.at[2], words.at[3]);
}

/* The first subscriber may settle for good whether others are allowed. If that was gpuwhy, a client
 * that is now alone gets the same service under either answer. */
static int subscribe(const char *name, cupti_call real, struct arguments words) {
    (void)name;
    uint8_t options[ABI_SUBSCRIBER_BYTES] = {0};
    if (words.at[3]) {
        uint64_t size = load_u64((const void *)words.at[3], 0);
        memcpy(options, (const void *)words.at[3], size < sizeof options ? size : sizeof options);
    }
    if (!options[ABI_SUBSCRIBER_ALLOWS_OTHERS] || !subscription_expect_company())
        tracing_give_way();
    int error = real(words.at[0], words.at[1], words.at[2], words.at[3]);
    if (error != ABI_ERROR_OTHER_SUBSCRIBER || !subscription_was_given_up())
        return error;
    memcpy(options, &(uint64_t){sizeof options}, sizeof(uint64_t));
    options[ABI_SUBSCRIBER_ALLOWS_OTHERS] = !options[ABI_SUBSCRIBER_ALLOWS_OTHERS];
    return real(words.at[0], words.at[1], words.at[2], (word)options);
}

#define FUNCTIONS(X)                                                                               \
    X(cuptiSubscribe, take)                                                                        \
    X(cuptiSetThreadIdType, take)                                                                  \
    X(cuptiActivityRegisterTimestampCallback, take)                                                \
    X(cuptiActivitySetAttribute, take)                                                             \
    X(cuptiActivityEnableContext, take)                                                            \
    X(cuptiActivityEnableRuntimeApi, take)                                                         \
    X(cuptiActivityEnableDriverApi, take)                                                          \
    X(cuptiActivityRegisterCallbacks, take_buffers)                                                \
    X(cuptiActivityEnable, enable)                                                                 \
    X(cuptiActivityEnableAndDump, enable)                                                          \
    X(cuptiActivityDisable, disable)                                                               \
    X(cuptiFinalize, finalize)                                                                     \
    X(cuptiSubscribe_v2, subscribe)                                                                \
    X(cuptiActivityEnable_v2, switch_own)                                                          \
    X(cuptiActivityDisable_v2, switch_own)                                                         \
    X(cuptiUnsubscribe, pass_on)                                                                   \
    X(cuptiGetTimestamp, pass_on)                                                                  \
    X(cuptiActivityGetNextRecord, pass_on)                                                         \
    X(cuptiActivityGetNumDroppedRecords, pass_on)                                                  \
    X(cuptiActivityPushExternalCorrelationId, pass_on)                                             \
    X(cuptiActivityPopExternalCorrelationId, pass_on)

/* One entry for callers that are linked to CUPTI, and one for those with a handle. */
#define DEFINE(function, handler)                                                                  \
    DEFINE_HOOK(int, function, (word a, word b, word c, word d), NOT_IN_HANDLERS, false) {         \
        cupti_call real = cuda_resolve(&function##_hook, CALLER);                                  \
        if (!real)                                                                                 \
            return ABI_ERROR_NOT_INITIALIZED;                                                      \
        return cupti_contains(CALLER)                                                              \
                   ? real(a, b, c, d)                                                              \
                   : handler(#function, real, (struct arguments){{a, b, c, d}});                   \
    }                                                                                              \
    static int found_##function(word a, word b, word c, word d) {                                  \
        return handler(#function, function##_hook.real, (struct arguments){{a, b, c, d}});         \
    }
FUNCTIONS(DEFINE)

static const struct {
    struct hook *hook;
    cupti_call linked;
    cupti_call found;
} ENTRIES[] = {
#define ENTRY(function, handler) {&function##_hook, hooked_##function, found_##function},
    FUNCTIONS(ENTRY)};

void *other_profilers_intercept(const char *name, void *real) {
    for (size_t i = 0; i < COUNT_OF(ENTRIES); i++) {
        if (strcmp(name, ENTRIES[i].hook->name) != 0 || real == (void *)ENTRIES[i].linked)
            continue;
        void *known = NULL;
        if (atomic_compare_exchange_strong(&ENTRIES[i].hook->real, &known, real) || known == real)
            return (void *)ENTRIES[i].found;
        /* A further copy of CUPTI, whose calls cannot be told from the first's. */
        tracing_give_way();
    }
    return real;
}
