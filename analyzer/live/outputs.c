#include "live/outputs.h"

#include "live/terminal.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

static const int FATAL_SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1,
                                    SIGUSR2, SIGXCPU, SIGXFSZ, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE};

static const char *guarded_path;
static volatile sig_atomic_t was_resized;
static volatile sig_atomic_t must_stop;

void outputs_withdraw(void) {
    if (guarded_path)
        unlink(guarded_path);
    terminal_leave();
}

static void die(int signal) {
    outputs_withdraw();
    raise(signal);
}

static void note(int signal) {
    if (signal == SIGWINCH)
        was_resized = true;
    else
        must_stop = true;
}

/* One that is ignored, as under nohup, stays so. */
static void catch_signal(int signal, void (*handler)(int), int flags) {
    struct sigaction action = {0};
    if (sigaction(signal, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    action = (struct sigaction){.sa_handler = handler, .sa_flags = flags};
    sigfillset(&action.sa_mask);
    sigaction(signal, &action, NULL);
}

void outputs_guard(const char *metrics_path) {
    guarded_path = metrics_path;
    atexit(outputs_withdraw);
    for (size_t i = 0; i < COUNT_OF(FATAL_SIGNALS); i++)
        catch_signal(FATAL_SIGNALS[i], die, (int)SA_RESETHAND);
    catch_signal(SIGTSTP, note, SA_RESTART);
    catch_signal(SIGWINCH, note, SA_RESTART);
    sigset_t between_refreshes;
    sigemptyset(&between_refreshes);
    sigaddset(&between_refreshes, SIGTSTP);
    sigaddset(&between_refreshes, SIGWINCH);
    sigprocmask(SIG_BLOCK, &between_refreshes, NULL);
}

enum wakening outputs_wait(int64_t until) {
    sigset_t none;
    sigemptyset(&none);
    struct pollfd keyboard = {.fd = terminal_keyboard(), .events = POLLIN};
    for (;;) {
        int64_t left = MAX(until - now_ns(), 0);
        int ready = ppoll(&keyboard, 1, &(struct timespec){left / SECOND, left % SECOND}, &none);
        if (must_stop) {
            must_stop = false;
            outputs_withdraw();
            raise(SIGSTOP);
            return WOKEN_ON_TIME;
        }
        if (was_resized) {
            was_resized = false;
            return WOKEN_BY_RESIZE;
        }
        if (ready > 0 && (keyboard.revents & POLLIN) && terminal_read_quit())
            return WOKEN_TO_QUIT;
        if (ready > 0 && keyboard.revents != POLLIN)
            keyboard.fd = -1;
        if (!left || !ready || (ready < 0 && errno != EINTR))
            return WOKEN_ON_TIME;
    }
}
