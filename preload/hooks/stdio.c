/* Streams. libc calls read and write from inside these, out of reach of the other hooks. */
#include "descriptors.h"
#include "hooks/timed.h"

#include <stdarg.h>
#include <stdio.h>

/* Not fileno, which sets errno for a stream in memory. Those have a negative number here. */
static int stream_fd(const FILE *stream) {
    return stream ? stream->_fileno : -1;
}

/* Whether moving one character would reach the descriptor. Most do not, and cost far less than
 * timing them would. These are the tests of libc's own inline getc and putc. */
static bool must_refill(const FILE *stream) {
    return stream->_IO_read_ptr >= stream->_IO_read_end;
}

static bool must_drain(const FILE *stream) {
    return stream->_IO_write_ptr >= stream->_IO_write_end;
}

static void end_open(struct call *call, FILE *stream) {
    descriptor_forget(stream_fd(stream));
    call_set_descriptor(call, stream_fd(stream));
    call_end(call, !stream, 0);
}

#define STREAM_HOOK_IF(condition, kind, stream, finish, type, function, parameters, arguments)     \
    LIBC_HOOK(type, function, parameters, NOT_IN_HANDLERS) {                                       \
        int fd = stream_fd(stream);                                                                \
        struct call call;                                                                          \
        call.recorder = NULL;                                                                      \
        if (fd >= 0 && (condition))                                                                \
            call_begin(&call, &function##_hook, kind, fd, CALLER);                                 \
        type result = REAL(function) arguments;                                                    \
        if ((kind) == CALL_CLOSE)                                                                  \
            descriptor_forget(fd);                                                                 \
        if (call.recorder)                                                                         \
            finish;                                                                                \
        return result;                                                                             \
    }

#define STREAM_HOOK(...) STREAM_HOOK_IF(true, __VA_ARGS__)
#define OPEN_HOOK(function, parameters, arguments)                                                 \
    TIMED_HOOK(NOT_IN_HANDLERS, CALL_OPEN, -1, end_open(&call, result), FILE *, function,          \
               parameters, arguments)

#define END_WITH_ITEMS call_end(&call, false, result *size)
#define END_WITH_LINE call_end(&call, false, result ? strlen(result) : 0)
#define END_WITH_TEXT call_end(&call, result < 0, strlen(text))
#define END_WITH_CHARACTER call_end(&call, false, result != EOF)
#define END_UNCOUNTED call_end(&call, false, 0)

/* The variadic forms go to libc's va_list ones, but are recorded under their own names. */
#define VARIADIC_HOOK(kind, descriptor, finish, function, parameters, forwarded, arguments)        \
    LIBC_HOOK(int, function, parameters, NOT_IN_HANDLERS) {                                        \
        struct call call;                                                                          \
        call.recorder = NULL;                                                                      \
        if ((descriptor) >= 0)                                                                     \
            call_begin(&call, &function##_hook, kind, descriptor, CALLER);                         \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        int result = REAL(forwarded) arguments;                                                    \
        va_end(rest);                                                                              \
        finish;                                                                                    \
        return result;                                                                             \
    }

#define PRINT_HOOK(descriptor, ...)                                                                \
    VARIADIC_HOOK(CALL_WRITE, descriptor, END_WITH_BYTES, __VA_ARGS__)
#define SCAN_HOOK(...) VARIADIC_HOOK(CALL_READ, stream_fd(f), END_UNCOUNTED, __VA_ARGS__)
#define GET_HOOK(function)                                                                         \
    STREAM_HOOK_IF(must_refill(f), CALL_READ, f, END_WITH_CHARACTER, int, function, (FILE * f), (f))
#define PUT_HOOK(stream, ...)                                                                      \
    STREAM_HOOK_IF(must_drain(stream), CALL_WRITE, stream, END_WITH_CHARACTER, int, __VA_ARGS__)

// clang-format off
OPEN_HOOK(fopen, (const char *path, const char *mode), (path, mode))
OPEN_HOOK(fopen64, (const char *path, const char *mode), (path, mode))
OPEN_HOOK(freopen, (const char *path, const char *mode, FILE *f), (path, mode, f))
OPEN_HOOK(freopen64, (const char *path, const char *mode, FILE *f), (path, mode, f))
STREAM_HOOK(CALL_CLOSE, f, END_WITH_STATUS, int, fclose, (FILE *f), (f))
STREAM_HOOK(CALL_CLOSE, f, END_UNCOUNTED, int, pclose, (FILE *f), (f))
STREAM_HOOK(CALL_FLUSH, f, END_WITH_STATUS, int, fflush, (FILE *f), (f))
STREAM_HOOK(CALL_FLUSH, f, END_WITH_STATUS, int, fflush_unlocked, (FILE *f), (f))

STREAM_HOOK(CALL_READ, f, END_WITH_ITEMS, size_t, fread, (void *to, size_t size, size_t n, FILE *f), (to, size, n, f))
STREAM_HOOK(CALL_READ, f, END_WITH_ITEMS, size_t, fread_unlocked, (void *to, size_t size, size_t n, FILE *f), (to, size, n, f))
STREAM_HOOK(CALL_READ, f, END_WITH_ITEMS, size_t, __fread_chk, (void *to, size_t room, size_t size, size_t n, FILE *f), (to, room, size, n, f))
STREAM_HOOK(CALL_READ, f, END_WITH_ITEMS, size_t, __fread_unlocked_chk, (void *to, size_t room, size_t size, size_t n, FILE *f), (to, room, size, n, f))
STREAM_HOOK(CALL_READ, f, END_WITH_LINE, char *, fgets, (char *to, int n, FILE *f), (to, n, f))
STREAM_HOOK(CALL_READ, f, END_WITH_LINE, char *, fgets_unlocked, (char *to, int n, FILE *f), (to, n, f))
STREAM_HOOK(CALL_READ, f, END_WITH_LINE, char *, __fgets_chk, (char *to, size_t room, int n, FILE *f), (to, room, n, f))
STREAM_HOOK(CALL_READ, f, END_WITH_LINE, char *, __fgets_unlocked_chk, (char *to, size_t room, int n, FILE *f), (to, room, n, f))
STREAM_HOOK(CALL_READ, f, END_WITH_BYTES, ssize_t, getline, (char **to, size_t *room, FILE *f), (to, room, f))
STREAM_HOOK(CALL_READ, f, END_WITH_BYTES, ssize_t, getdelim, (char **to, size_t *room, int end, FILE *f), (to, room, end, f))
STREAM_HOOK(CALL_READ, f, END_WITH_BYTES, ssize_t, __getdelim, (char **to, size_t *room, int end, FILE *f), (to, room, end, f))
STREAM_HOOK(CALL_READ, f, END_UNCOUNTED, int, vfscanf, (FILE *f, const char *format, va_list rest), (f, format, rest))
STREAM_HOOK(CALL_READ, f, END_UNCOUNTED, int, __isoc99_vfscanf, (FILE *f, const char *format, va_list rest), (f, format, rest))
STREAM_HOOK(CALL_READ, f, END_UNCOUNTED, int, __isoc23_vfscanf, (FILE *f, const char *format, va_list rest), (f, format, rest))
SCAN_HOOK(fscanf, (FILE *f, const char *format, ...), vfscanf, (f, format, rest))
SCAN_HOOK(__isoc99_fscanf, (FILE *f, const char *format, ...), __isoc99_vfscanf, (f, format, rest))
SCAN_HOOK(__isoc23_fscanf, (FILE *f, const char *format, ...), __isoc23_vfscanf, (f, format, rest))
GET_HOOK(fgetc)
GET_HOOK(getc)

STREAM_HOOK(CALL_WRITE, f, END_WITH_ITEMS, size_t, fwrite, (const void *from, size_t size, size_t n, FILE *f), (from, size, n, f))
STREAM_HOOK(CALL_WRITE, f, END_WITH_ITEMS, size_t, fwrite_unlocked, (const void *from, size_t size, size_t n, FILE *f), (from, size, n, f))
STREAM_HOOK(CALL_WRITE, f, END_WITH_TEXT, int, fputs, (const char *text, FILE *f), (text, f))
STREAM_HOOK(CALL_WRITE, f, END_WITH_TEXT, int, fputs_unlocked, (const char *text, FILE *f), (text, f))
STREAM_HOOK(CALL_WRITE, stdout, END_WITH_TEXT, int, puts, (const char *text), (text))
PUT_HOOK(f, fputc, (int character, FILE *f), (character, f))
PUT_HOOK(f, putc, (int character, FILE *f), (character, f))
PUT_HOOK(stdout, putchar, (int character), (character))

STREAM_HOOK(CALL_WRITE, stdout, END_WITH_BYTES, int, vprintf, (const char *format, va_list rest), (format, rest))
STREAM_HOOK(CALL_WRITE, stdout, END_WITH_BYTES, int, __vprintf_chk, (int level, const char *format, va_list rest), (level, format, rest))
STREAM_HOOK(CALL_WRITE, f, END_WITH_BYTES, int, vfprintf, (FILE *f, const char *format, va_list rest), (f, format, rest))
STREAM_HOOK(CALL_WRITE, f, END_WITH_BYTES, int, __vfprintf_chk, (FILE *f, int level, const char *format, va_list rest), (f, level, format, rest))
TIMED_HOOK(NOT_IN_HANDLERS, CALL_WRITE, fd, END_WITH_BYTES, int, vdprintf, (int fd, const char *format, va_list rest), (fd, format, rest))
TIMED_HOOK(NOT_IN_HANDLERS, CALL_WRITE, fd, END_WITH_BYTES, int, __vdprintf_chk, (int fd, int level, const char *format, va_list rest), (fd, level, format, rest))
PRINT_HOOK(stream_fd(stdout), printf, (const char *format, ...), vprintf, (format, rest))
PRINT_HOOK(stream_fd(stdout), __printf_chk, (int level, const char *format, ...), __vprintf_chk, (level, format, rest))
PRINT_HOOK(stream_fd(f), fprintf, (FILE *f, const char *format, ...), vfprintf, (f, format, rest))
PRINT_HOOK(stream_fd(f), __fprintf_chk, (FILE *f, int level, const char *format, ...), __vfprintf_chk, (f, level, format, rest))
PRINT_HOOK(fd, dprintf, (int fd, const char *format, ...), vdprintf, (fd, format, rest))
PRINT_HOOK(fd, __dprintf_chk, (int fd, int level, const char *format, ...), __vdprintf_chk, (fd, level, format, rest))
// clang-format on
