/* Calls each hooked libc function. Built with no inlining or fortification, so that every call
 * reaches the name written here. */
#include "check.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

int __open_2(const char *, int), __open64_2(const char *, int);
int __openat_2(int, const char *, int), __openat64_2(int, const char *, int);
ssize_t __read_chk(int, void *, size_t, size_t);
ssize_t __pread_chk(int, void *, size_t, off_t, size_t);
ssize_t __pread64_chk(int, void *, size_t, off_t, size_t);
ssize_t __recv_chk(int, void *, size_t, size_t, int);
ssize_t __recvfrom_chk(int, void *, size_t, size_t, int, void *, void *);
size_t __fread_chk(void *, size_t, size_t, size_t, FILE *);
size_t __fread_unlocked_chk(void *, size_t, size_t, size_t, FILE *);
char *__fgets_chk(char *, size_t, int, FILE *), *__fgets_unlocked_chk(char *, size_t, int, FILE *);
int __printf_chk(int, const char *, ...), __vprintf_chk(int, const char *, va_list);
int __fprintf_chk(FILE *, int, const char *, ...);
int __vfprintf_chk(FILE *, int, const char *, va_list);
int __dprintf_chk(int, int, const char *, ...), __vdprintf_chk(int, int, const char *, va_list);
int __poll_chk(struct pollfd *, nfds_t, int, size_t);
int __ppoll_chk(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *, size_t);
int old_fscanf(FILE *, const char *, ...) __asm__("fscanf");
int old_vfscanf(FILE *, const char *, va_list) __asm__("vfscanf");
int c99_fscanf(FILE *, const char *, ...) __asm__("__isoc99_fscanf");
int c99_vfscanf(FILE *, const char *, va_list) __asm__("__isoc99_vfscanf");

/* The call must succeed, and leave errno alone. */
#define GIVES(expected, call)                                                                      \
    do {                                                                                           \
        errno = EDOM;                                                                              \
        CHECK((long)(call) == (long)(expected));                                                   \
        CHECK(errno == EDOM);                                                                      \
    } while (0)
#define FAILS(error, call) CHECK((call) == -1 && errno == (error))

static char text[4] = "123";
static struct iovec part = {text, 3};
static const struct timespec INSTANT = {0, 1};

static void expect_file(int fd, mode_t mode) {
    struct stat status;
    CHECK(fstat(fd, &status) == 0 && (status.st_mode & 0777) == mode);
    GIVES(0, close(fd));
}

static void opens(void) {
    umask(0);
    expect_file(open("data", O_CREAT | O_RDWR, 0641), 0641);
    CHECK(unlink("data") == 0);
    expect_file(open64("data", O_CREAT | O_RDWR, 0642), 0642);
    CHECK(unlink("data") == 0);
    expect_file(openat(AT_FDCWD, "data", O_CREAT | O_RDWR, 0643), 0643);
    CHECK(unlink("data") == 0);
    expect_file(openat64(AT_FDCWD, "data", O_CREAT | O_RDWR, 0644), 0644);
    expect_file(creat("data", 0644), 0644);
    expect_file(creat64("data", 0644), 0644);
    expect_file(__open_2("data", O_RDONLY), 0644);
    expect_file(__open64_2("data", O_RDONLY), 0644);
    expect_file(__openat_2(AT_FDCWD, "data", O_RDONLY), 0644);
    expect_file(__openat64_2(AT_FDCWD, "data", O_RDONLY), 0644);
    GIVES(0, fclose(freopen("data", "r", fopen("data", "r"))));
    GIVES(0, fclose(freopen64("data", "r", fopen64("data", "r"))));
}

static void files(void) {
    int fd = open("data", O_CREAT | O_RDWR, 0600);
    GIVES(3, write(fd, text, 3));
    GIVES(3, writev(fd, &part, 1));
    GIVES(3, sendfile(fd, fd, &(off_t){0}, 3));
    GIVES(3, sendfile64(fd, fd, &(off_t){0}, 3));
    GIVES(3, pwrite(fd, text, 3, 0));
    GIVES(3, pwrite64(fd, text, 3, 0));
    GIVES(3, pwritev(fd, &part, 1, 0));
    GIVES(3, pwritev64(fd, &part, 1, 0));
    GIVES(3, pwritev2(fd, &part, 1, 0, 0));
    GIVES(3, pwritev64v2(fd, &part, 1, 0, 0));
    GIVES(0, fsync(fd));
    GIVES(0, fdatasync(fd));
    lseek(fd, 0, SEEK_SET);
    GIVES(3, read(fd, text, 3));
    GIVES(3, __read_chk(fd, text, 3, 4));
    GIVES(3, readv(fd, &part, 1));
    GIVES(3, pread(fd, text, 3, 9));
    GIVES(3, pread64(fd, text, 3, 9));
    GIVES(3, __pread_chk(fd, text, 3, 9, 4));
    GIVES(3, __pread64_chk(fd, text, 3, 9, 4));
    GIVES(3, preadv(fd, &part, 1, 9));
    GIVES(3, preadv64(fd, &part, 1, 9));
    GIVES(3, preadv2(fd, &part, 1, 9, 0));
    GIVES(3, preadv64v2(fd, &part, 1, 9, 0));
    CHECK(strcmp(text, "123") == 0);
}

#define WITH_LIST(call)                                                                            \
    do {                                                                                           \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        call;                                                                                      \
        va_end(rest);                                                                              \
    } while (0)

static void print_lists(const char *format, ...) {
    WITH_LIST(GIVES(3, vprintf(format, rest)));
    WITH_LIST(GIVES(3, __vprintf_chk(1, format, rest)));
    WITH_LIST(GIVES(3, vfprintf(stdout, format, rest)));
    WITH_LIST(GIVES(3, __vfprintf_chk(stdout, 1, format, rest)));
    WITH_LIST(GIVES(3, vdprintf(1, format, rest)));
    WITH_LIST(GIVES(3, __vdprintf_chk(1, 1, format, rest)));
}

static void printing(void) {
    CHECK(setvbuf(stdout, NULL, _IONBF, 0) == 0);
    GIVES(3, printf("%.1f", 1.5));
    GIVES(3, __printf_chk(1, "%.1f", 1.5));
    GIVES(3, fprintf(stdout, "%.1f", 1.5));
    GIVES(3, __fprintf_chk(stdout, 1, "%.1f", 1.5));
    GIVES(3, dprintf(1, "%.1f", 1.5));
    GIVES(3, __dprintf_chk(1, 1, "%.1f", 1.5));
    print_lists("%.1f", 1.5);
    GIVES(1, fwrite(text, 3, 1, stdout));
    GIVES(3, fwrite_unlocked(text, 1, 3, stdout));
    GIVES(1, fputs(text, stdout) >= 0);
    GIVES(1, fputs_unlocked(text, stdout) >= 0);
    GIVES(1, puts(text) >= 0);
    GIVES('a', fputc('a', stdout));
    GIVES('b', putc('b', stdout));
    GIVES('c', putchar('c'));
    GIVES(0, fflush(stdout));
    GIVES(0, fflush_unlocked(stdout));
}

static void scan_lists(FILE *file, const char *format, ...) {
    WITH_LIST(GIVES(1, old_vfscanf(file, format, rest)));
    WITH_LIST(GIVES(1, c99_vfscanf(file, format, rest)));
}

/* The file holds many lines of "12". */
static void scanning(void) {
    FILE *file = fopen("data", "r");
    CHECK(file && setvbuf(file, NULL, _IONBF, 0) == 0);
    GIVES('1', fgetc(file));
    GIVES('2', getc(file));
    GIVES('\n', getc(file));
    GIVES(1, fread(text, 3, 1, file));
    GIVES(3, fread_unlocked(text, 1, 3, file));
    GIVES(1, __fread_chk(text, 4, 3, 1, file));
    GIVES(3, __fread_unlocked_chk(text, 4, 1, 3, file));
    GIVES(text, fgets(text, 4, file));
    GIVES(text, fgets_unlocked(text, 4, file));
    GIVES(text, __fgets_chk(text, 4, 4, file));
    GIVES(text, __fgets_unlocked_chk(text, 4, 4, file));
    static char *line;
    static size_t room;
    GIVES(3, getline(&line, &room, file));
    GIVES(3, getdelim(&line, &room, '\n', file));
    GIVES(3, __getdelim(&line, &room, '\n', file));
    GIVES(1, old_fscanf(file, "%2s", text));
    GIVES(1, c99_fscanf(file, "%2s", text));
    scan_lists(file, "%2s", text);
    CHECK(strcmp(text, "12") == 0);
    fclose(file);
}

static void sockets(void) {
    struct sockaddr_un address = {AF_UNIX, "socket"};
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(listener, (void *)&address, sizeof address) == 0 && listen(listener, 2) == 0);
    for (int i = 0; i < 2; i++)
        GIVES(0, connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof address));
    GIVES(1, accept(listener, NULL, NULL) >= 0);
    GIVES(1, accept4(listener, NULL, NULL, 0) >= 0);
    int ends[2];
    GIVES(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    for (int i = 0; i < 3; i++)
        GIVES(3, send(ends[0], text, 3, 0));
    GIVES(3, sendto(ends[0], text, 3, 0, NULL, 0));
    GIVES(3, sendmsg(ends[0], &message, 0));
    GIVES(3, recv(ends[1], text, 3, 0));
    GIVES(3, __recv_chk(ends[1], text, 3, 4, 0));
    GIVES(3, recvfrom(ends[1], text, 3, 0, NULL, NULL));
    GIVES(3, __recvfrom_chk(ends[1], text, 3, 4, 0, NULL, NULL));
    GIVES(3, recvmsg(ends[1], &message, 0));
}

static void polling(void) {
    int ends[2];
    GIVES(0, pipe(ends));
    GIVES(3, write(ends[1], text, 3));
    struct pollfd watched[] = {{-1, POLLIN, 0}, {ends[0], POLLIN, 0}};
    GIVES(1, poll(watched, 2, -1));
    GIVES(1, __poll_chk(watched, 2, -1, sizeof watched));
    GIVES(1, ppoll(watched, 2, NULL, NULL));
    GIVES(1, __ppoll_chk(watched, 2, NULL, NULL, sizeof watched));
    fd_set readable = {0};
    FD_SET(ends[0], &readable);
    GIVES(1, select(ends[0] + 1, &readable, NULL, NULL, NULL));
    GIVES(1, pselect(ends[0] + 1, &readable, NULL, NULL, NULL, NULL));
    GIVES(0, pclose(popen(":", "r")));
}

static sem_t semaphore;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* Only a wake-up with a waiter is recorded, which holding the waiter's mutex proves there is. */
static void *wake(void *unused) {
    pthread_mutex_lock(&mutex);
    GIVES(0, pthread_cond_signal(&condition));
    GIVES(0, pthread_cond_broadcast(&condition));
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void waits(void) {
    GIVES(0, sleep(0));
    GIVES(0, usleep(1));
    GIVES(0, nanosleep(&INSTANT, NULL));
    GIVES(0, clock_nanosleep(CLOCK_MONOTONIC, 0, &INSTANT, NULL));
    GIVES(0, epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 0));
    GIVES(0, epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, 0, NULL));
    sem_init(&semaphore, 0, 1);
    GIVES(0, sem_wait(&semaphore));
    FAILS(ETIMEDOUT, sem_timedwait(&semaphore, &INSTANT));
    FAILS(ETIMEDOUT, sem_clockwait(&semaphore, CLOCK_MONOTONIC, &INSTANT));
    FAILS(ECHILD, waitpid(-1, NULL, 0));
    pthread_mutex_lock(&mutex);
    GIVES(ETIMEDOUT, pthread_cond_timedwait(&condition, &mutex, &INSTANT));
    GIVES(ETIMEDOUT, pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &INSTANT));
    pthread_t waker;
    CHECK(pthread_create(&waker, NULL, wake, NULL) == 0);
    GIVES(0, pthread_cond_wait(&condition, &mutex));
    pthread_mutex_unlock(&mutex);
    GIVES(0, pthread_join(waker, NULL));
}

static void failures(void) {
    FAILS(ENOENT, open("missing", O_RDONLY));
    CHECK(!fopen("missing", "r") && errno == ENOENT);
    FAILS(EBADF, read(-1, text, 1));
    FAILS(EBADF, write(1 << 30, text, 1));
    FAILS(EBADF, close(777));
    FAILS(EBADF, dup2(777, 778));
    FAILS(ENOTSOCK, recv(open(".", O_RDONLY), text, 1, 0));
    FAILS(EINVAL, select(-1, NULL, NULL, NULL, NULL));
    GIVES(0, fflush(NULL));
    errno = ERANGE;
    CHECK(printf("%m") > 0);
}

static int create(const char *name) {
    return open(name, O_CREAT | O_WRONLY, 0600);
}

/* fcntl is not hooked, so only the way that the number was freed can tell that it has changed. */
static void reassign(int fd, int to) {
    CHECK(fcntl(to, F_DUPFD, fd) == fd);
}

static void reuse(void) {
    int first = create("first");
    int second = create("second");
    int fd = dup(first);
    GIVES(3, write(fd, text, 3)); /* after dup */
    GIVES(fd, dup2(second, fd));
    GIVES(3, write(fd, text, 3)); /* after dup2 */
    GIVES(fd, dup3(first, fd, 0));
    GIVES(3, write(fd, text, 3)); /* after dup3 */
    close(fd);
    reassign(fd, second);
    GIVES(3, write(fd, text, 3)); /* after close */
    fclose(fdopen(fd, "w"));
    reassign(fd, first);
    GIVES(3, write(fd, text, 3)); /* after fclose */
    close(fd);
    CHECK(open(".", O_RDONLY) == fd && closedir(fdopendir(fd)) == 0);
    reassign(fd, second);
    GIVES(3, write(fd, text, 3)); /* after closedir */
#if __GLIBC_PREREQ(2, 34)
    closefrom(fd);
#else
    close(fd);
#endif
    reassign(fd, first);
    GIVES(3, write(fd, text, 3)); /* after closefrom */
#if __GLIBC_PREREQ(2, 34)
    if (close_range(fd, fd, 0) != 0)
#endif
        close(fd);
    reassign(fd, second);
    GIVES(3, write(fd, text, 3)); /* after close_range */
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(terminal >= 0 && unlockpt(terminal) == 0);
    GIVES(fd, dup2(open(ptsname(terminal), O_WRONLY | O_NOCTTY), fd));
    GIVES(3, write(fd, text, 3)); /* to a terminal */
}

static void runs(void) {
    FILE *file = fopen("data", "w");
    CHECK(file);
    for (int i = 0; i < 5000; i++)
        fprintf(file, "%03d", i % 1000); /* a run */
    for (int i = 0; i < 5000; i++)
        fprintf(file, "%04d", i); /* a run until killed */
    raise(SIGKILL);
}

int main(int argc, char **argv) {
    SCENARIO(opens);
    SCENARIO(files);
    SCENARIO(printing);
    SCENARIO(scanning);
    SCENARIO(sockets);
    SCENARIO(polling);
    SCENARIO(waits);
    SCENARIO(failures);
    SCENARIO(reuse);
    SCENARIO(runs);
    return 2;
}
