#include "stacks/python.h"

#include "stacks/define.h"
#include "stacks/python_layouts.h"

#include <dlfcn.h>
#include <link.h>

static _Atomic int support = PYTHON_ABSENT;
static struct python_layout layout;
static const char *code_type;
static uintptr_t runtime_start;
static uintptr_t runtime_size;
static const char *(*own_thread_state)(void);
static const char *(*running_thread_state)(void);
static int (*is_finalizing)(void);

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
        runtime_start = (uintptr_t)runtime;
        runtime_size = symbol->st_size;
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
    return PYTHON_SUPPORTED;
}

bool python_detect(void) {
    if (support == PYTHON_ABSENT) {
        const char *(*get_version)(void) =
            (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
        if (get_version)
            support = examine_interpreter(get_version());
        dlerror();
    }
    return python_is_present();
}

bool python_is_present(void) {
    return atomic_load_explicit(&support, memory_order_acquire) != PYTHON_ABSENT;
}

void python_describe(struct shared_header *header) {
    header->python = layout;
    header->python_runtime = runtime_start;
    header->python_code_type = (uint64_t)code_type;
    atomic_store(&header->python_support, (uint32_t)support);
}

bool python_is_interpreter_lock(const void *address) {
    return (uintptr_t)address - runtime_start < runtime_size;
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

/* Code objects are freed and their addresses reused, so the key takes in some contents too. */
static uint64_t code_key(const char *code) {
    const char *table = load_pointer(code, layout.code_line_table);
    uint64_t table_bytes = load_u64(table, PY_OBJECT_LENGTH);
    struct text file = read_text(load_pointer(code, layout.code_file));
    uint64_t contents = (table_bytes >= 8 ? load_u64(table, PY_BYTES_DATA) : 0) * 3 +
                        (file.bytes >= 8 ? load_u64(file.data, file.bytes - 8) : 0);
    uint64_t identity = (uint64_t)code + (load_u64(code, layout.code_name) << 13) +
                        ((uint64_t)file.data << 23) + (table_bytes << 48) +
                        load_u32(code, layout.code_first_line) * 0x100000001b3ULL;
    return hash_mix(hash_mix(0, identity), contents) | 1;
}

static bool define_code(struct recorder *recorder, const char *code, uint64_t key) {
    struct text file = read_text(load_pointer(code, layout.code_file));
    struct text name = read_text(load_pointer(code, layout.code_name));
    const char *table = load_pointer(code, layout.code_line_table);
    uint64_t table_bytes = load_u64(table, PY_OBJECT_LENGTH);
    if (table_bytes > CODE_LINE_TABLE_MAX)
        table_bytes = CODE_LINE_TABLE_MAX;
    struct record_code *record = ring_reserve(
        &recorder->writer, RECORD_CODE, sizeof *record + file.bytes + name.bytes + table_bytes);
    if (!record)
        return false;
    *record = (struct record_code){.header = record->header,
                                   .first_line = (int32_t)load_u32(code, layout.code_first_line),
                                   .key = key,
                                   .file_bytes = file.bytes,
                                   .name_bytes = name.bytes,
                                   .table_bytes = (uint32_t)table_bytes,
                                   .file_width = file.width,
                                   .name_width = name.width};
    char *out = mempcpy(record + 1, file.data, file.bytes);
    out = mempcpy(out, name.data, name.bytes);
    memcpy(out, table + PY_BYTES_DATA, table_bytes);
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

static uint64_t walk(struct recorder *recorder, const char *frame) {
    uint64_t key = 0;
    size_t depth = 0;
    for (; frame && depth < STACK_DEPTH_MAX; frame = load_pointer(frame, layout.frame_previous)) {
        if (layout.frame_owner && frame[layout.frame_owner] >= PY_FIRST_INTERPRETER_OWNER)
            continue;
        const char *code = load_pointer(frame, layout.frame_code);
        code -= (uintptr_t)code & PY_POINTER_TAGS;
        if (!code || load_pointer(code, PY_OBJECT_TYPE) != code_type)
            continue;
        struct stack_entry entry = {
            code_key(code),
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

uint64_t python_stack(struct recorder *recorder, bool maybe_in_signal_handler) {
    frameless = false;
    if (support != PYTHON_SUPPORTED)
        return 0;
    bool finalizing = is_finalizing();
    const char *state = finalizing ? NULL : own_thread_state();
    atomic_store_explicit(&recorder->slot->python_thread, (uint64_t)state, memory_order_relaxed);
    /* A handler that interrupts a thread holding the interpreter lock may find a frame half made.
     * Python releases the lock around its own I/O, so little is lost; samples fill in the rest. */
    if (finalizing || (state && maybe_in_signal_handler && running_thread_state() == state))
        return 0;
    const char *frame = state ? load_pointer(state, layout.thread_frame) : NULL;
    if (frame && layout.cframe_frame >= 0)
        frame = load_pointer(frame, (size_t)layout.cframe_frame);
    frameless = !frame;
    return walk(recorder, frame);
}
