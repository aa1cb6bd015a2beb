/* Takes over the terminal on stdout, and gives it back as it was. */
#pragma once

#include "render/terminal/screen_lines.h"

#include <sys/ioctl.h>

/* Whether stdout is a terminal that can be drawn on, with this process in its foreground. */
bool terminal_is_usable(void);

void terminal_enter(void);

/* Safe in a signal handler, and does nothing unless the terminal was entered. */
void terminal_leave(void);

bool terminal_is_entered(void);

/* The descriptor on which keys arrive, or -1. */
int terminal_keyboard(void);

/* Reads the keys that are waiting, and returns whether one of them asks to quit. */
bool terminal_read_quit(void);

struct winsize terminal_size(void);

void terminal_show(const screenful *lines);
