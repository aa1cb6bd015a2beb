#include "collect/stacks/sampler.h"

#include "collect/stacks/gc_flag.h"

#define READ_ATTEMPTS 3
#define CODE_HEADER_BYTES 144U
#define STRING_HEADER_BYTES 48U
/* A freed code object's address may be reused with the same pointers in it, so names are reread. */
#define CODE_CACHE_LIFETIME (2 * SECOND)

static uint64_t word_at(const uint8_t *bytes, size_t size, size_t offset) {
    uint64_t word = 0;
    if (offset + sizeof word <= size)
        memcpy(&word, bytes + offset, sizeof word);
    return word;
}

static bool read_string(struct remote *remote, const struct python_layout *layout, uint64_t address,
                        uint8_t *to, uint32_t *bytes, uint8_t *width) {
    uint8_t header[STRING_HEADER_BYTES];
    if (!remote_read(remote, address, header, sizeof header))
        return false;
    uint8_t state = header[PY_STRING_STATE];
    *width = (state >> PY_STRING_WIDTH_SHIFT) & PY_STRING_WIDTH_MASK;
    *bytes =
        (uint32_t)MIN(word_at(header, sizeof header, PY_OBJECT_LENGTH) * *width, CODE_TEXT_MAX);
    uint64_t data = address + (state & PY_STRING_ASCII ? layout->ascii_data : layout->wide_data);
    return (state & PY_STRING_COMPACT) && remote_read(remote, data, to, *bytes);
}

/* Returns the code's number, or 0 if `header` is not that of a readable code object. */
static uint32_t identify_code(struct client *client, struct remote *remote,
                              const struct python_layout *layout, const uint8_t *header) {
    uint64_t fields[] = {
        word_at(header, CODE_HEADER_BYTES, layout->code_file),
        word_at(header, CODE_HEADER_BYTES, layout->code_name),
        word_at(header, CODE_HEADER_BYTES, layout->code_line_table),
        (uint32_t)word_at(header, CODE_HEADER_BYTES, layout->code_first_line),
    };
    /* A freed object may keep its type. */
    uint64_t references = word_at(header, CODE_HEADER_BYTES, 0);
    if (word_at(header, CODE_HEADER_BYTES, PY_OBJECT_TYPE) != client->shared->python_code_type ||
        !references)
        return 0;
    uint64_t key = hash_bytes(fields, sizeof fields);
    uint32_t code = map_get(&client->sampled_codes, key);
    if (code)
        return code;
    static uint8_t text[2 * CODE_TEXT_MAX + CODE_LINE_TABLE_MAX];
    struct record_code record = {.first_line = (int32_t)fields[3]};
    uint64_t table_bytes = 0;
    if (!read_string(remote, layout, fields[0], text, &record.file_bytes, &record.file_width) ||
        !read_string(remote, layout, fields[1], text + record.file_bytes, &record.name_bytes,
                     &record.name_width) ||
        !remote_read(remote, fields[2] + PY_OBJECT_LENGTH, &table_bytes, sizeof table_bytes))
        return 0;
    record.table_bytes = (uint32_t)MIN(table_bytes, CODE_LINE_TABLE_MAX);
    if (!remote_read(remote, fields[2] + PY_BYTES_DATA,
                     text + record.file_bytes + record.name_bytes, record.table_bytes))
        return 0;
    code =
        python_codes_add(&client->job->codes, &client->job->writer, layout->minor, &record, text);
    map_put(&client->sampled_codes, key, code);
    return code;
}

/* Fills `frames` innermost first with code addresses and offsets, and returns how many. */
static size_t walk_frames(struct remote *remote, const struct python_layout *layout, uint64_t state,
                          struct stack_entry *frames) {
    uint64_t frame = remote_word(remote, state + layout->thread_frame);
    if (layout->cframe_frame >= 0)
        frame = remote_word(remote, frame + (uint64_t)layout->cframe_frame);
    size_t depth = 0;
    for (size_t steps = 0; frame && steps < STACK_DEPTH_MAX; steps++) {
        uint64_t code =
            remote_word(remote, frame + layout->frame_code) & ~(uint64_t)PY_POINTER_TAGS;
        uint64_t owner =
            layout->frame_owner ? remote_word(remote, frame + (layout->frame_owner & ~7U)) : 0;
        if ((uint8_t)(owner >> (layout->frame_owner % 8 * 8)) < PY_FIRST_INTERPRETER_OWNER) {
            uint64_t instruction = remote_word(remote, frame + layout->frame_instruction);
            frames[depth++] =
                (struct stack_entry){code, python_bytecode_offset(layout, instruction, code)};
        }
        frame = remote_word(remote, frame + layout->frame_previous);
    }
    return depth;
}

/* The thread runs on meanwhile, so inner frames may be gone. The outer ones still count: dropping
 * the whole sample would shortchange code that makes many calls. */
static uint32_t read_stack(struct client *client, struct remote *remote,
                           const struct python_layout *layout, uint64_t state) {
    static struct stack_entry frames[STACK_DEPTH_MAX];
    static uint8_t headers[STACK_DEPTH_MAX][CODE_HEADER_BYTES];
    struct iovec ranges[STACK_DEPTH_MAX];
    size_t depth = walk_frames(remote, layout, state, frames);
    for (size_t i = 0; i < depth; i++)
        ranges[i] = remote_range(frames[depth - 1 - i].key, CODE_HEADER_BYTES);
    struct iovec local = {headers, depth * CODE_HEADER_BYTES};
    ssize_t bytes = depth ? process_vm_readv(remote->pid, &local, 1, ranges, depth, 0) : 0;
    /* A generator that has just yielded has no caller, so the rest of the stack is lost. */
    if (bytes < (ssize_t)CODE_HEADER_BYTES ||
        (word_at(headers[0], CODE_HEADER_BYTES, layout->code_flags) & PY_CODE_SUSPENDS))
        return 0;
    struct job_record *job = client->job;
    uint32_t stack = 0;
    for (size_t i = 0; i < depth && (ssize_t)((i + 1) * CODE_HEADER_BYTES) <= bytes; i++) {
        uint32_t code = identify_code(client, remote, layout, headers[i]);
        uint32_t frame =
            code ? python_codes_frame(&job->codes, &job->writer, code, frames[depth - 1 - i].offset)
                 : 0;
        if (!frame || !job->writer.catalog.frames.items[frame].line)
            break;
        stack = writer_stack(&job->writer, stack, frame);
    }
    return stack;
}

static bool is_collecting(struct client *client, struct remote *remote,
                          const struct python_layout *layout, uint64_t state) {
    if (!client->searched_for_flag)
        client->collecting_flag =
            garbage_find_flag(remote, layout, client->shared->python_runtime, state);
    client->searched_for_flag = true;
    int32_t flag = 0;
    return client->collecting_flag &&
           remote_read(remote, client->collecting_flag, &flag, sizeof flag) && flag == 1;
}

static uint32_t add_collection(struct writer *writer, uint32_t stack) {
    uint32_t name = writer_string(writer, GC_FRAME);
    return writer_stack(writer, stack,
                        writer_frame(writer, (struct frame){name, name, 0, 0, FRAME_IS_CODE}));
}

static void sample_thread(struct client *client, struct remote *remote,
                          const struct python_layout *layout, uint32_t slot) {
    struct thread_slot *shared = &client->shared->slots[slot];
    uint64_t state = shared->python_thread;
    uint32_t tid = shared->tid;
    if (!state || !tid || (shared->call_start && shared->call.stack))
        return;
    remote->page_count = 0;
    int64_t time = now_ns();
    /* The state may have been freed, and reused for another thread, since the last hook. */
    if (remote_word(remote, state + layout->thread_id) != shared->pthread)
        return;
    uint32_t stack = 0;
    for (int attempt = 0; !stack && attempt < READ_ATTEMPTS; attempt++, remote->page_count = 0)
        stack = read_stack(client, remote, layout, state);
    /* A thread in a hooked call is not the one that is collecting. */
    if (stack && !shared->call_start && is_collecting(client, remote, layout, state))
        stack = add_collection(&client->job->writer, stack);
    if (stack)
        writer_event(&client->job->writer,
                     &(struct event){.type = EVENT_SAMPLE,
                                     .sample = {time, client_thread(client, tid), stack}});
}

void sampler_sample(struct client *client) {
    if (client_process(client)->python_support != PYTHON_SUPPORTED)
        return;
    int64_t now = now_ns();
    if (now > client->sampled_codes_expiry) {
        map_free(&client->sampled_codes);
        client->sampled_codes_expiry = now + CODE_CACHE_LIFETIME;
    }
    static struct remote remote;
    remote.pid = client->pid;
    remote.denied = false;
    remote.succeeded = false;
    struct python_layout layout = client->shared->python;
    for (uint32_t slot = 0; slot < client->slots.count && !remote.denied; slot++)
        sample_thread(client, &remote, &layout, slot);
    /* A process admits the collector at its next hook, so an early refusal is not final. */
    struct process *process = client_process(client);
    if ((remote.denied || remote.succeeded) && process->sampling_denied != remote.denied) {
        process->sampling_denied = remote.denied;
        writer_define(&client->job->writer, ENTRY_PROCESS, client->process);
    }
}
