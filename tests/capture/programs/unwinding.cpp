// Each of these breaks when libunwind's own _Unwind functions enter the global scope.
#include <cstdio>
#include <mutex>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

struct Farewell {
    const char *text;
    ~Farewell() {
        std::puts(text);
    }
};

static void *leave(void *) {
    Farewell farewell{"exited"};
    pthread_exit(nullptr);
}

static void *block(void *) {
    Farewell farewell{"cancelled"};
    int ends[2];
    char byte;
    if (pipe(ends) == 0 && read(ends[0], &byte, 1) != 0)
        std::puts("not cancelled");
    return nullptr;
}

int main() {
    std::puts("started");
    try {
        std::once_flag once;
        std::call_once(once, [] { throw std::runtime_error("thrown"); });
    } catch (const std::exception &error) {
        std::puts(error.what());
    }
    pthread_t thread;
    pthread_create(&thread, nullptr, leave, nullptr);
    pthread_join(thread, nullptr);
    pthread_create(&thread, nullptr, block, nullptr);
    usleep(20000);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
}
