/* Keeps an allocator busy from threads and forks, so that its own I/O and waits reach the hooks. */
#include "job.h"

#include <dlfcn.h>

static void *allocate_and_free(void *unused) {
    for (size_t turn = 0; turn < 60; turn++) {
        char *volatile memory = malloc((size_t)64 << turn % 18);
        CHECK(memory);
        memory[0] = 1;
        free(memory);
    }
    mark();
    return unused;
}

static void allocate(void) {
    for (int round = 0; round < 10; round++) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++)
            threads[i] = start_thread(allocate_and_free, NULL);
        pid_t child = fork();
        if (child == 0)
            _exit(allocate_and_free(NULL) != NULL);
        expect_status(child, 0);
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    }
    Dl_info allocator;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "malloc"), &allocator));
    puts(allocator.dli_fname);
}

int main(int argc, char **argv) {
    JOB(allocate);
    return 2;
}
