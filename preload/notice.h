#ifndef GPUWHY_NOTICE_H
#define GPUWHY_NOTICE_H

/* Says on stderr, at most once per process and its forks, why it is not being recorded. */
void notice_failure(const char *reason);

#endif
