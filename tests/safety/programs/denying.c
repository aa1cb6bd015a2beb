/* Runs a command as an old container would: `denying CALL[,CALL...] COMMAND...`. */
#include "../../capture/programs/check.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL(name)                                                                                 \
    { #name, SYS_##name }

static const struct {
    const char *name;
    unsigned number;
} CALLS[] = {CALL(process_vm_readv), CALL(pidfd_open), CALL(close_range), CALL(memfd_create),
             CALL(socket)};

static void deny(unsigned number) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++)
        if (strstr(argv[1], CALLS[i].name))
            deny(CALLS[i].number);
    return execvp(argv[2], argv + 2);
}
