#include "stacks/python.h"

#include "stacks/define.h"
#include "stacks/python_frees.h"
#include "stacks/python_layouts.h"

#include <dlfcn.h>
#include <link.h>

HOT_DATA _Atomic int python_support = PYTHON_ABSENT;
HOT_DATA uintptr_t python_runtime_start;
HOT_DATA uintptr_t python_runtime_size;
static HOT_DATA struct python_layout layout;
static HOT_DATA const char *(*own_thread_state)(void);
static HOT_DATA const char *(*running_thread_state)(void);
static HOT_DATA int (*is_finalizing)(void);
static char *code_type;

static THREAD_LOCAL bool frameless;

static void *find_either(const char *name, const char *older_name) {
    void *symbol = dlsym(RTLD_DEFAULT, name);
    return symbol ? symbol : dlsym(RTLD_DEFAULT, older_name);
}

static void find_runtime(void) {
    void *runtime = dlsym(RTLD_DEFAULT, "_PyRuntime");
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    if (runtime && dladdr1(runtime, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol) {
        python_runtime_start = (uintptr_t)runtime;
        python_runtime_size = symbol->st_size;
    }
}

static enum python_support examine_interpreter(const char *version) {
    find_runtime();
    if (dlsym(RTLD_DEFAULT, "_Py_MergeZeroLocalRefcount"))
        return PYTHON_FREE_THREADED;
    const struct python_layout *known = python_layout_for(version);
    code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    own_thread_state = (const char *(*)(void))dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    running_thread_state = (const char *(*)(void))find_either("PyThreadState_GetUnchecked",
                                                              "_PyThreadState_UncheckedGet");
    is_finalizing = (int (*)(void))find_either("Py_IsFinalizing", "_Py_IsFinalizing");
    /* A build that traces references has a longer object header. */
    if (!known || !code_type || !own_thread_state || !running_thread_state || !is_finalizing ||
        load_pointer(code_type, PY_OBJECT_TYPE) != dlsym(RTLD_DEFAULT, "PyType_Type"))
        return PYTHON_UNKNOWN_VERSION;
    layout = *known;
    python_frees_watch(code_type);
    return PYTHON_SUPPORTED;
}

bool python_detect(void) {
    if (python_support == PYTHON_ABSENT) {
        const char *(*get_version)(void) =
            (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
        if (get_version)
            python_support = examine_interpreter(get_version());
        dlerror();
    }
    return python_is_present();
}

void python_describe(struct shared_header *header) {
    header->python = layout;
    header->python_runtime = python_runtime_start;
    header->python_code_type = (uint64_t)code_type;
    atomic_store(&header->python_support, (uint32_t)python_support);
}

bool python_thread_is_frameless(void) {
    return frameless;
}

struct text {
    const char *data;
    uint32_t bytes;
    uint8_t width;
};

static struct text read_text(const char *string) {
    uint32_t state = load_u32(string, PY_STRING_STATE);
    if (!(state & PY_STRING_COMPACT))
        return (struct text){"", 0, 1};
    uint8_t width = (state >> PY_STRING_WIDTH_SHIFT) & PY_STRING_WIDTH_MASK;
    uint64_t bytes = load_u64(string, PY_OBJECT_LENGTH) * width;
    return (struct text){string + (state & PY_STRING_ASCII ? layout.ascii_data : layout.wide_data),
                         bytes < CODE_TEXT_MAX ? (uint32_t)bytes : CODE_TEXT_MAX, width};
}

static struct text read_line_table(const char *code) {
    const char *table = load_pointer(code, layout.code_line_table);
    uint64_t bytes = load_u64(table, PY_OBJECT_LENGTH);
    return (struct text){table + PY_BYTES_DATA,
                         bytes < CODE_LINE_TABLE_MAX ? (uint32_t)bytes : CODE_LINE_TABLE_MAX, 1};
}

/* From all that its record holds, so that a key can stand for no other lines. */
static uint64_t hash_code(const char *code) {
    struct text parts[] = {read_text(load_pointer(code, layout.code_file)),
                           read_text(load_pointer(code, layout.code_name)), read_line_table(code)};
    uint64_t key = hash_mix(0, load_u32(code, layout.code_first_line));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = hash_mix(key + parts[i].width, hash_text(parts[i].data, parts[i].bytes));
    return key | 1;
}

static uint64_t code_key(struct python_cache *cache, const char *code) {
    struct known_code *known = &cache->codes[python_cache_index(hash_mix(0, (uintptr_t)code))];
    uint32_t frees = python_frees_at(code);
    if (known->address != code || known->frees != frees || !python_frees_total())
        *known = (struct known_code){code, hash_code(code), frees};
    return known->key;
}

static bool define_code(struct recorder *recorder, const char *code, uint64_t key) {
    struct text file = read_text(load_pointer(code, layout.code_file));
    struct text name = read_text(load_pointer(code, layout.code_name));
    struct text table = read_line_table(code);
    struct record_code *record = ring_reserve(
        &recorder->writer, RECORD_CODE, sizeof *record + file.bytes + name.bytes + table.bytes);
    if (!record)
        return false;
    *record = (struct record_code){.header = record->header,
                                   .first_line = (int32_t)load_u32(code, layout.code_first_line),
                                   .key = key,
                                   .file_bytes = file.bytes,
                                   .name_bytes = name.bytes,
                                   .table_bytes = table.bytes,
                                   .file_width = file.width,
                                   .name_width = name.width};
    char *out = mempcpy(record + 1, file.data, file.bytes);
    out = mempcpy(out, name.data, name.bytes);
    memcpy(out, table.data, table.bytes);
    ring_commit(&recorder->writer);
    key_cache_add(&recorder->defined, key);
    return true;
}

static uint64_t define_stack(struct recorder *recorder, uint64_t key, size_t depth) {
    for (size_t i = 0; i < depth; i++) {
        uint64_t code = recorder->frames[i].key;
        if (!key_cache_has(&recorder->defined, code) &&
            !define_code(recorder, recorder->frame_addresses[i], code))
            return 0;
    }
    return stack_define(recorder, key, depth, false);
}

static bool is_interpreters_own(const char *frame) {
    return layout.frame_owner && frame[layout.frame_owner] >= PY_FIRST_INTERPRETER_OWNER;
}

static __attribute__((noinline)) uint64_t walk(struct recorder *recorder, const char *frame) {
    uint64_t key = 0;
    size_t depth = 0;
    for (; frame && depth < STACK_DEPTH_MAX; frame = load_pointer(frame, layout.frame_previous)) {
        if (is_interpreters_own(frame))
            continue;
        const char *code = load_pointer(frame, layout.frame_code);
        code -= (uintptr_t)code & PY_POINTER_TAGS;
        if (!code || load_pointer(code, PY_OBJECT_TYPE) != code_type)
            continue;
        struct stack_entry entry = {
            code_key(&recorder->python, code),
            python_bytecode_offset(&layout, load_u64(frame, layout.frame_instruction),
                                   (uint64_t)code)};
        key = hash_mix(key, entry.key + (entry.offset << 1));
        recorder->frame_addresses[depth] = code;
        recorder->frames[depth++] = entry;
    }
    if (!depth)
        return 0;
    key |= 1;
    return key_cache_has(&recorder->defined, key) ? key : define_stack(recorder, key, depth);
}

/* Reads the frames alone. They lie close together, while their code objects, names and tables are
 * scattered, and out of the processor's cache by the next call. The instruction field's low half
 * is enough to tell a place within one code object. */
static uint64_t hash_addresses(const char *frame, uint64_t frees) {
    uint64_t hash = hash_mix(0, frees);
    for (size_t room = STACK_DEPTH_MAX; frame; frame = load_pointer(frame, layout.frame_previous)) {
        if (is_interpreters_own(frame))
            continue;
        uint64_t place = (uint64_t)load_u32(frame, layout.frame_instruction) << 32;
        hash = (hash ^ (load_u64(frame, layout.frame_code) + place)) * HASH_MULTIPLIER;
        hash = hash << 29 | hash >> 35;
        if (!--room)
            break;
    }
    return hash_mix(0, hash) | 1;
}

static uint64_t find_stack(struct recorder *recorder, const char *frame) {
    uint64_t frees = python_frees_total();
    if (!frees)
        return walk(recorder, frame);
    uint64_t addresses = hash_addresses(frame, frees);
    struct known_stack *known = &recorder->python.stacks[python_cache_index(addresses)];
    if (UNLIKELY(known->addresses != addresses || !known->key))
        *known = (struct known_stack){addresses, walk(recorder, frame)};
    return known->key;
}

HOT uint64_t python_stack(struct recorder *recorder, bool maybe_in_signal_handler) {
    frameless = false;
    if (python_support != PYTHON_SUPPORTED)
        return 0;
    bool finalizing = is_finalizing();
    const char *state = finalizing ? NULL : own_thread_state();
    atomic_store_explicit(&recorder->slot->python_thread, (uint64_t)state, memory_order_relaxed);
    /* A handler that interrupts a thread holding the interpreter lock may find a frame half made.
     * Python releases the lock around its own I/O, so little is lost; samples fill in the rest. */
    if (finalizing || (state && maybe_in_signal_handler && running_thread_state() == state))
        return 0;
    const char *frame = state ? load_pointer(state, layout.thread_frame) : NULL;
    /* The state may have been freed since the check above, but only after the flag was set. */
    atomic_thread_fence(memory_order_acquire);
    if (UNLIKELY(is_finalizing()))
        return 0;
    if (frame && layout.cframe_frame >= 0)
        frame = load_pointer(frame, (size_t)layout.cframe_frame);
    frameless = !frame;
    return frame ? find_stack(recorder, frame) : 0;
}
