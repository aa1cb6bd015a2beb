/* Compares the library's row for a CPython version with that version's own headers. */
#define Py_BUILD_CORE 1
#include <Python.h>

#include "check.h"
#include "stacks/python_frees.h"
#include "stacks/python_layouts.h"

#include <stddef.h>

#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#else
#include <frameobject.h>
#endif

#if PY_MINOR_VERSION >= 9
#include <internal/pycore_runtime.h>

#include <internal/pycore_gc.h>
#else
#include <internal/pycore_pymem.h>
#endif

#define AT(offset, type, field, bytes)                                                             \
    CHECK((offset) == offsetof(type, field) && sizeof(__typeof__(((type *)0)->field)) == (bytes))

static void check_thread(const struct python_layout *layout) {
    AT(layout->thread_id, PyThreadState, thread_id, 8);
#if PY_MINOR_VERSION >= 13
    AT(layout->thread_frame, PyThreadState, current_frame, 8);
    CHECK(layout->cframe_frame == -1);
#elif PY_MINOR_VERSION >= 11
    AT(layout->thread_frame, PyThreadState, cframe, 8);
    AT((size_t)layout->cframe_frame, _PyCFrame, current_frame, 8);
#else
    AT(layout->thread_frame, PyThreadState, frame, 8);
    CHECK(layout->cframe_frame == -1);
#endif
}

static void check_frame(const struct python_layout *layout) {
#if PY_MINOR_VERSION >= 13
    AT(layout->frame_previous, _PyInterpreterFrame, previous, 8);
    AT(layout->frame_code, _PyInterpreterFrame, f_executable, 8);
    AT(layout->frame_instruction, _PyInterpreterFrame, instr_ptr, 8);
#elif PY_MINOR_VERSION >= 11
    AT(layout->frame_previous, _PyInterpreterFrame, previous, 8);
    AT(layout->frame_code, _PyInterpreterFrame, f_code, 8);
    AT(layout->frame_instruction, _PyInterpreterFrame, prev_instr, 8);
#else
    AT(layout->frame_previous, PyFrameObject, f_back, 8);
    AT(layout->frame_code, PyFrameObject, f_code, 8);
    AT(layout->frame_instruction, PyFrameObject, f_lasti, 4);
#endif
#if PY_MINOR_VERSION >= 12
    AT(layout->frame_owner, _PyInterpreterFrame, owner, 1);
    CHECK(FRAME_OWNED_BY_FRAME_OBJECT + 1 == PY_FIRST_INTERPRETER_OWNER);
    CHECK((int)FRAME_OWNED_BY_CSTACK >= PY_FIRST_INTERPRETER_OWNER);
#else
    CHECK(layout->frame_owner == 0);
#endif
}

static void check_code(const struct python_layout *layout) {
    AT(layout->code_file, PyCodeObject, co_filename, 8);
    AT(layout->code_name, PyCodeObject, co_name, 8);
    AT(layout->code_first_line, PyCodeObject, co_firstlineno, 4);
    AT(layout->code_flags, PyCodeObject, co_flags, 4);
    CHECK((CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR) == PY_CODE_SUSPENDS);
#if PY_MINOR_VERSION >= 10
    AT(layout->code_line_table, PyCodeObject, co_linetable, 8);
#else
    AT(layout->code_line_table, PyCodeObject, co_lnotab, 8);
#endif
#if PY_MINOR_VERSION >= 11
    CHECK(layout->code_bytecode == offsetof(PyCodeObject, co_code_adaptive));
#endif
}

static uint32_t state_bits(PyASCIIObject string) {
    uint32_t bits;
    memcpy(&bits, (char *)&string + PY_STRING_STATE, sizeof bits);
    return bits;
}

static void check_objects(const struct python_layout *layout) {
    AT(PY_OBJECT_TYPE, PyObject, ob_type, 8);
    AT(PY_TYPE_DEALLOCATOR, PyTypeObject, tp_dealloc, 8);
    AT(PY_OBJECT_LENGTH, PyVarObject, ob_size, 8);
    AT(PY_OBJECT_LENGTH, PyASCIIObject, length, 8);
    CHECK(PY_BYTES_DATA == offsetof(PyBytesObject, ob_sval));
    CHECK(layout->ascii_data == sizeof(PyASCIIObject));
    CHECK(layout->wide_data == sizeof(PyCompactUnicodeObject));
    static const PyASCIIObject WIDE = {.state.kind = PY_STRING_WIDTH_MASK};
    static const PyASCIIObject COMPACT = {.state.compact = 1};
    static const PyASCIIObject ASCII = {.state.ascii = 1};
    CHECK(state_bits(WIDE) == PY_STRING_WIDTH_MASK << PY_STRING_WIDTH_SHIFT);
    CHECK(state_bits(COMPACT) == PY_STRING_COMPACT && state_bits(ASCII) == PY_STRING_ASCII);
}

static void check_collector(const struct python_layout *layout) {
    AT(PY_THREAD_INTERPRETER, PyThreadState, interp, 8);
#if PY_MINOR_VERSION >= 14
    AT(layout->debug_gc, _PyRuntimeState, debug_offsets.interpreter_state.gc, 8);
    AT(layout->debug_collecting, _PyRuntimeState, debug_offsets.gc.collecting, 8);
#else
    size_t pointer = offsetof(struct _gc_runtime_state, generation0);
    AT(pointer - PY_GC_GENERATIONS_BYTES, struct _gc_runtime_state, generations, 72);
    AT(pointer + PY_GC_FLAG_AFTER_POINTER, struct _gc_runtime_state, collecting, 4);
    CHECK(!layout->debug_gc);
#endif
}

int main(void) {
    const struct python_layout *layout = python_layout_for(PY_VERSION);
    CHECK(layout && layout->minor == PY_MINOR_VERSION);
    check_thread(layout);
    check_frame(layout);
    check_code(layout);
    check_objects(layout);
    check_collector(layout);
    CHECK(!python_layout_for("3.7.17") && !python_layout_for("3.99.0"));
    CHECK(!python_layout_for("3.14.0b1") && !python_layout_for("2.7.18"));
    return puts(PY_VERSION) < 0;
}
