#include "stacks/native_steps.h"

#include <dlfcn.h>

/* From libunwind's interface for x86-64, so that building needs none of its headers. */
enum { FRAME_POINTER = 6, STACK_POINTER = 7, INSTRUCTION_POINTER = 16, SAVED_IN_MEMORY = 1 };

struct saved_place {
    int type;
    const uintptr_t *address;
    uintptr_t reserved[2];
};

static int (*get_context)(ucontext_t *context);
static int (*start)(void *cursor, ucontext_t *context);
static int (*step)(void *cursor);
static int (*get_register)(void *cursor, int number, uintptr_t *value);
static int (*get_place)(void *cursor, int number, struct saved_place *place);

void native_steps_load(void *libunwind) {
    get_context = (__typeof__(get_context))dlsym(libunwind, "_Ux86_64_getcontext");
    start = (__typeof__(start))dlsym(libunwind, "_ULx86_64_init_local");
    step = (__typeof__(step))dlsym(libunwind, "_ULx86_64_step");
    get_register = (__typeof__(get_register))dlsym(libunwind, "_ULx86_64_get_reg");
    get_place = (__typeof__(get_place))dlsym(libunwind, "_ULx86_64_get_save_loc");
}

struct frame {
    uintptr_t bottom;
    struct stack_word instruction;
    struct stack_word pointer;
};

static struct stack_word saved_register(void *cursor, int number) {
    struct saved_place place = {0};
    struct stack_word word = {0};
    if (get_place(cursor, number, &place) == 0 && place.type == SAVED_IN_MEMORY &&
        get_register(cursor, number, &word.value) == 0)
        word.address = place.address;
    return word;
}

static bool step_out(void *cursor, struct frame *frame) {
    if (step(cursor) <= 0 || get_register(cursor, STACK_POINTER, &frame->bottom) != 0)
        return false;
    frame->instruction = saved_register(cursor, INSTRUCTION_POINTER);
    frame->pointer = saved_register(cursor, FRAME_POINTER);
    return true;
}

static bool was_left_by_a_call(const struct frame *frame) {
    return (uintptr_t)(frame->instruction.address + 1) == frame->bottom;
}

/* The size of a frame that has a frame pointer may vary, as with alloca. The return address of a
 * larger one may linger above a smaller one, so the pointer has to match too. */
static bool has_frame_pointer(const struct frame *frame, const struct frame *outer) {
    return frame->pointer.value + 2 * sizeof(uintptr_t) == outer->bottom;
}

/* One that both varies and realigns the stack has its pointer some way below its return address,
 * and keeps that distance in a word that libunwind does not reveal. */
static bool is_realigned(const struct frame *frame, const struct frame *outer) {
    return (uintptr_t)outer->pointer.address == frame->pointer.value &&
           !has_frame_pointer(frame, outer);
}

size_t native_steps_find_words(struct native_steps *steps, const void *from,
                               const void *const *addresses, size_t count,
                               struct stack_word *words) {
    if (!get_context || !start || !step || !get_register || !get_place ||
        get_context(&steps->context) != 0 || start(steps->cursor, &steps->context) != 0)
        return 0;
    struct frame frame = {0};
    while (frame.bottom <= (uintptr_t)from)
        if (!step_out(steps->cursor, &frame))
            return 0;
    size_t index = 0;
    while (index < count && (uintptr_t)addresses[index] != frame.instruction.value)
        index++;
    if (index == count || frame.instruction.address != (const uintptr_t *)from + 1)
        return 0;
    size_t used = 0;
    words[used++] = frame.instruction;
    for (struct frame outer; ++index < count; frame = outer) {
        if (!step_out(steps->cursor, &outer) || !was_left_by_a_call(&outer) ||
            outer.bottom <= frame.bottom ||
            outer.instruction.value != (uintptr_t)addresses[index] || is_realigned(&frame, &outer))
            return 0;
        if (has_frame_pointer(&frame, &outer)) {
            if ((uintptr_t)frame.pointer.address - (uintptr_t)from >=
                frame.bottom - (uintptr_t)from)
                return 0;
            words[used++] = frame.pointer;
        }
        words[used++] = outer.instruction;
    }
    return used;
}
