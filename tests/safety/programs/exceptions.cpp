// Exceptions and cancellation that unwind through the hooks themselves.
#include "job.h"

#include <iostream>
#include <stdexcept>
#include <thread>
#include <vector>

struct Marker {
    int &count;
    ~Marker() {
        mark();
        count++;
    }
};

static int throw_from_depth(int depth, int &count) {
    Marker marker{count};
    return depth ? throw_from_depth(depth - 1, count) + 1 : throw std::runtime_error("deep");
}

static void in_threads() {
    std::vector<int> counts(4);
    std::vector<std::thread> threads;
    for (int &count : counts)
        threads.emplace_back([&count] {
            for (int turn = 0; turn < 100; turn++)
                try {
                    throw_from_depth(turn % 8, count);
                } catch (const std::runtime_error &) {
                }
        });
    for (auto &thread : threads)
        thread.join();
    for (int count : counts)
        std::cout << count << " destroyed" << std::endl;
}

static void throw_signal(int number) {
    throw number;
}

// The exception starts inside the hooked call. A pointer keeps the compiler from assuming that the
// call cannot throw.
static void through_a_hook() {
    int (*volatile wait)(int, fd_set *, fd_set *, fd_set *, const timespec *, const sigset_t *) =
        pselect;
    sigset_t none, one;
    sigemptyset(&none);
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    signal(SIGUSR1, throw_signal);
    sigprocmask(SIG_BLOCK, &one, nullptr);
    raise(SIGUSR1);
    try {
        wait(0, nullptr, nullptr, nullptr, nullptr, &none);
    } catch (int number) {
        std::cout << "caught signal " << number << std::endl;
    }
    sigprocmask(SIG_SETMASK, &none, nullptr);
    mark();
}

static void uncaught() {
    std::cout << "about to throw" << std::endl;
    mark();
    throw std::runtime_error("nobody catches this");
}

int main(int argc, char **argv) {
    JOB(in_threads);
    JOB(through_a_hook);
    JOB(uncaught);
    return 2;
}
