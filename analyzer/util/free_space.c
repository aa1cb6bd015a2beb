#include "util/free_space.h"

#include "util/memory.h"

#include <sys/quota.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define BYTES_MAX (1LL << 60)
#define QUOTA_BLOCK_BYTES 1024U

/* A soft limit becomes a hard one after a while. */
static int64_t room_in_quota(int file, int kind, unsigned owner) {
    struct dqblk quota = {0};
    struct stat status;
    if (syscall(SYS_quotactl_fd, file, QCMD((unsigned)Q_GETQUOTA, kind), owner, &quota) != 0 &&
        fstat(file, &status) == 0) {
        AUTO_FREE char *device =
            format_text("/dev/block/%u:%u", major(status.st_dev), minor(status.st_dev));
        syscall(SYS_quotactl, QCMD((unsigned)Q_GETQUOTA, kind), device, owner, &quota);
    }
    uint64_t blocks = quota.dqb_bsoftlimit ? quota.dqb_bsoftlimit : quota.dqb_bhardlimit;
    if (!blocks || blocks > BYTES_MAX / QUOTA_BLOCK_BYTES)
        return BYTES_MAX;
    return (int64_t)(blocks * QUOTA_BLOCK_BYTES -
                     MIN(quota.dqb_curspace, blocks * QUOTA_BLOCK_BYTES));
}

/* Filesystems that mount a bucket report no size at all. */
int64_t free_space(int file) {
    struct statvfs disk;
    struct stat status;
    int64_t bytes = BYTES_MAX;
    if (fstatvfs(file, &disk) == 0 && disk.f_blocks)
        bytes = (int64_t)MIN((double)disk.f_bavail * (double)disk.f_frsize, (double)BYTES_MAX);
    if (fstat(file, &status) != 0)
        return bytes;
    int64_t users = room_in_quota(file, USRQUOTA, status.st_uid);
    int64_t groups = room_in_quota(file, GRPQUOTA, status.st_gid);
    return MIN(bytes, MIN(users, groups));
}
