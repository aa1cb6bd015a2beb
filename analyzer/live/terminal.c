#include "live/terminal.h"

#include <signal.h>
#include <termios.h>
#include <unistd.h>

/* The second screen, no cursor, and no wrapping, in case a character is wider than was thought. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"
#define GO_TO_ROW "\033[%zu;1H"
#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"

static volatile sig_atomic_t is_entered;
static volatile sig_atomic_t has_keyboard;
static struct termios original;

/* A terminal that is not this process's own has no job control to get in the way. */
static bool is_in_foreground(int fd) {
    pid_t foreground = tcgetpgrp(fd);
    return isatty(fd) && (foreground < 0 || foreground == getpgrp());
}

bool terminal_is_usable(void) {
    const char *kind = getenv("TERM");
    return kind && kind[0] && strcmp(kind, "dumb") != 0 && is_in_foreground(STDOUT_FILENO);
}

void terminal_enter(void) {
    has_keyboard = is_in_foreground(STDIN_FILENO) && tcgetattr(STDIN_FILENO, &original) == 0;
    is_entered = true;
    if (has_keyboard) {
        struct termios unbuffered = original;
        unbuffered.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        unbuffered.c_cc[VMIN] = unbuffered.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &unbuffered);
    }
    fputs(ENTER, stdout);
    fflush(stdout);
}

void terminal_leave(void) {
    if (!is_entered)
        return;
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &original);
    ssize_t written = write(STDOUT_FILENO, LEAVE, strlen(LEAVE));
    (void)written;
    is_entered = has_keyboard = false;
}

bool terminal_is_entered(void) {
    return is_entered;
}

int terminal_keyboard(void) {
    return has_keyboard ? STDIN_FILENO : -1;
}

bool terminal_read_quit(void) {
    char keys[64];
    ssize_t count = read(STDIN_FILENO, keys, sizeof keys);
    return count > 0 && (memchr(keys, 'q', (size_t)count) || memchr(keys, 'Q', (size_t)count));
}

struct winsize terminal_size(void) {
    struct winsize size = {0};
    bool is_known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col;
    return is_known ? size : (struct winsize){.ws_row = 24, .ws_col = 80};
}

void terminal_show(const screenful *lines) {
    struct winsize size = terminal_size();
    size_t shown = MIN(lines->count, size.ws_row);
    for (size_t row = 0; row < shown; row++) {
        printf(GO_TO_ROW ERASE_LINE, row + 1);
        screen_line_print(&lines->items[row], size.ws_col, stdout);
    }
    if (shown < size.ws_row)
        printf(GO_TO_ROW ERASE_BELOW, shown + 1);
    fflush(stdout);
}
