// Preloaded into PostgreSQL, to add a millisecond to each flush (-DSLOW_DISK) or round trip.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/types.h>
#include <time.h>

static void delay(void) {
  struct timespec left = {0, 1000000};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) {
  }
}

#ifdef SLOW_DISK

int fdatasync(int file) {
  static int (*real)(int);
  if (!real) real = dlsym(RTLD_NEXT, "fdatasync");
  delay();
  return real(file);
}

#else

// An answer may take many sends, and only its first is delayed.
static int asked;

ssize_t recv(int socket, void *buffer, size_t length, int flags) {
  static ssize_t (*real)(int, void *, size_t, int);
  if (!real) real = dlsym(RTLD_NEXT, "recv");
  ssize_t received = real(socket, buffer, length, flags);
  asked |= received > 0;
  return received;
}

ssize_t send(int socket, const void *buffer, size_t length, int flags) {
  static ssize_t (*real)(int, const void *, size_t, int);
  if (!real) real = dlsym(RTLD_NEXT, "send");
  if (asked) delay();
  asked = 0;
  return real(socket, buffer, length, flags);
}

#endif
