/* Jobs that treat every descriptor as their own. */
#include "job.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define FILES 8

static void close_one_by_one(int first) {
    for (int fd = first; fd < 64; fd++)
        close(fd);
}

static void close_unseen(int first) {
    for (int fd = first; fd < 64; fd++)
        syscall(SYS_close, fd);
}

/* Each depth is a new stack on new pages, which is when an unwinder has to test addresses. */
static __attribute__((noinline)) void mark_at_depth(int depth) { // NOLINT(misc-no-recursion)
    volatile char padding[5000];
    padding[0] = 0;
    depth ? mark_at_depth(depth - 1) : mark();
    CHECK(!padding[0]);
}

static void *mark_from_new_stack(void *unused) {
    mark_at_depth(3);
    return unused;
}

/* Whatever numbers gpuwhy had go to files, of which it must neither read nor write a byte. */
static void reuse(void) {
    void (*closers[])(int) = {closefrom, close_one_by_one, close_unseen};
    for (int round = 0; round < 12; round++) {
        closers[round % 3](3);
        for (int fd = 3; fd < 3 + FILES; fd++)
            CHECK(open(".", O_RDWR | O_TMPFILE, 0600) == fd && pwrite(fd, "input", 5, 0) == 5);
        open_mark();
        mark_at_depth(round * 2);
        pthread_join(start_thread(mark_from_new_stack, NULL), NULL);
        pid_t child = fork();
        if (child == 0) {
            mark();
            _exit(dup(mark_fd));
        }
        expect_status(child, mark_fd + 1);
        for (int fd = 3; fd < 3 + FILES; fd++) {
            char text[16] = "";
            CHECK(read(fd, text, sizeof text) == 5 && strcmp(text, "input") == 0);
        }
    }
}

static void none_left(void) {
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}) == 0);
    while (dup(mark_fd) >= 0)
        continue;
    CHECK(errno == EMFILE);
    mark_at_depth(5);
    pthread_join(start_thread(mark_from_new_stack, NULL), NULL);
    pid_t child = fork();
    if (child == 0) {
        mark();
        _exit(0);
    }
    expect_status(child, 0);
}

/* `select(getdtablesize(), ...)` is an old idiom. The kernel looks only at open descriptors. */
static void select_with_a_large_count(void) {
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory, page, PROT_READ | PROT_WRITE) == 0);
    fd_set *readable = (fd_set *)(memory + page) - 1;
    fd_set writable;
    FD_ZERO(&writable);
    FD_SET(mark_fd, &writable);
    CHECK(select(1 << 20, readable, &writable, NULL, NULL) == 1);
    mark();
}

int main(int argc, char **argv) {
    JOB(reuse);
    JOB(none_left);
    JOB(select_with_a_large_count);
    return 2;
}
