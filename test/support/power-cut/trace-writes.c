// Loaded into a process with LD_PRELOAD. Appends to $TRACE_FILE each call that changes or syncs something under
// $TRACE_ROOT. A record is four 64-bit numbers (kind, number, length of the path, length of the data), then those two.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
// A sync takes at least this long, so that an answer that does not wait for it is seen to come first.
#define SYNC_MICROSECONDS 2000

static char root[PATH_MAX];
static int trace = -1;
static int64_t syncs;
// Calls are recorded in the order in which they took effect.
static pthread_mutex_t order = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void start(void) {
  snprintf(root, sizeof root, "%s", getenv("TRACE_ROOT"));
  trace = syscall(SYS_openat, AT_FDCWD, getenv("TRACE_FILE"), O_WRONLY | O_APPEND | O_CLOEXEC);
  unsetenv("LD_PRELOAD");
}

static int is_inside(const char *path) { return trace >= 0 && strncmp(path, root, strlen(root)) == 0; }

static int path_of(int fd, char *path) {
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  ssize_t length = readlink(link, path, PATH_MAX - 1);
  path[length < 0 ? 0 : length] = 0;
  return is_inside(path) && !strstr(path, " (deleted)");
}

static void record(char kind, int64_t number, const char *path, const void *data, size_t size) {
  path += strlen(root);
  int64_t head[] = {kind, number, strlen(path), size};
  struct iovec parts[] = {{head, sizeof head}, {(void *)path, strlen(path)}, {(void *)data, size}};
  syscall(SYS_writev, trace, parts, 3);
}

// Makes the call under the lock, and records it if it succeeded.
#define TRACED(is_traced, call, recording) \
  if (!(is_traced)) return call;           \
  pthread_mutex_lock(&order);              \
  __auto_type result = call;               \
  int error = errno;                       \
  if (result >= 0) { recording; }          \
  pthread_mutex_unlock(&order);            \
  errno = error;                           \
  return result;

// ffmpeg and copy_file_range write drafts that this library does not see, so a draft is read when it is next used.
static void record_draft(const char *path) {
  struct stat facts;
  if (!strstr(path, ".part") || stat(path, &facts) != 0) return;
  char *data = malloc(facts.st_size + 1);
  int fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
  record('D', 0, path, data, read(fd, data, facts.st_size));
  close(fd);
  free(data);
}

static void record_write(int fd, const char *path, const struct iovec *parts, ssize_t size, off64_t offset) {
  if (offset < 0) offset = lseek64(fd, 0, SEEK_CUR) - size;
  for (; size > 0; parts++) {
    size_t length = parts->iov_len < (size_t)size ? parts->iov_len : (size_t)size;
    record('W', offset, path, parts->iov_base, length);
    offset += length;
    size -= length;
  }
}

int open64(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = va_arg(rest, int);
  va_end(rest);
  TRACED(is_inside(path) && flags & (O_CREAT | O_TRUNC), REAL(open64)(path, flags, mode), {
    record('C', 0, path, NULL, 0);
    if (flags & O_TRUNC) record('T', 0, path, NULL, 0);
  })
}

ssize_t write(int fd, const void *data, size_t size) {
  char path[PATH_MAX];
  struct iovec part = {(void *)data, size};
  TRACED(path_of(fd, path), syscall(SYS_write, fd, data, size), record_write(fd, path, &part, result, -1))
}

ssize_t writev(int fd, const struct iovec *parts, int count) {
  char path[PATH_MAX];
  TRACED(path_of(fd, path), syscall(SYS_writev, fd, parts, count), record_write(fd, path, parts, result, -1))
}

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset) {
  char path[PATH_MAX];
  struct iovec part = {(void *)data, size};
  TRACED(path_of(fd, path), REAL(pwrite64)(fd, data, size, offset), record_write(fd, path, &part, result, offset))
}

int ftruncate64(int fd, off64_t size) {
  char path[PATH_MAX];
  TRACED(path_of(fd, path), REAL(ftruncate64)(fd, size), record('T', size, path, NULL, 0))
}

int mkdir(const char *path, mode_t mode) { TRACED(is_inside(path), REAL(mkdir)(path, mode), record('M', 0, path, NULL, 0)) }
int unlink(const char *path) { TRACED(is_inside(path), REAL(unlink)(path), record('U', 0, path, NULL, 0)) }
int rmdir(const char *path) { TRACED(is_inside(path), REAL(rmdir)(path), record('U', 0, path, NULL, 0)) }

int rename(const char *from, const char *to) {
  const char *target = to + strlen(root);
  TRACED(is_inside(from), (record_draft(from), REAL(rename)(from, to)), record('R', 0, from, target, strlen(target)))
}

// A sync covers what was written before it began, and counts only once it has ended.
int fsync(int fd) {
  char path[PATH_MAX];
  if (!path_of(fd, path)) return REAL(fsync)(fd);
  pthread_mutex_lock(&order);
  int64_t id = ++syncs;
  record_draft(path);
  record('B', id, path, NULL, 0);
  pthread_mutex_unlock(&order);
  usleep(SYNC_MICROSECONDS);
  TRACED(1, 0, record('E', id, path, NULL, 0))
}

int fdatasync(int fd) { return fsync(fd); }
