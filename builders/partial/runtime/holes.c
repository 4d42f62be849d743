/* Linked into each partial program. It makes the holes fault, and reports the first that is reached.
 *
 * It is compiled with the project's own flags, as C or as C++. It stands in for the calls by which the
 * program or a library would replace or block the handler of SIGSEGV. Every other fault goes on to their
 * handler. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define IN_PLACE_OF(name) __asm__(name) __attribute__((visibility("default")))

extern char holes[] __asm__("bisect_holes");
extern char holes_end[] __asm__("bisect_holes_end");
extern const char report_file[] __asm__("bisect_holes_report");

typedef void (*Handler)(int);
typedef int (*SetAction)(int, const struct sigaction*, struct sigaction*);
typedef int (*SetMask)(int, const sigset_t*, sigset_t*);

static SetAction real_sigaction;
static SetMask real_sigprocmask;
static struct sigaction programs_own;

static void report_and_leave(size_t offset) {
  char line[32];
  const int size = snprintf(line, sizeof line, "%zu\n", offset);
  const int file = open(report_file, O_WRONLY | O_APPEND | O_CREAT, 0600);
  _exit(write(file, line, (size_t)size) == size ? 125 : 126);
}

static void on_fault(int number, siginfo_t* info, void* context) {
  void (*handler)(int, siginfo_t*, void*) = programs_own.sa_sigaction;
  const char* address = (const char*)info->si_addr;
  if (info->si_code > 0 && address >= holes && address < holes_end)
    report_and_leave((size_t)(address - holes));
  if (programs_own.sa_handler == SIG_DFL || programs_own.sa_handler == SIG_IGN) {
    programs_own.sa_handler = SIG_DFL;
    real_sigaction(number, &programs_own, NULL);
    raise(number);
    return;
  }
  if (programs_own.sa_flags & SA_RESETHAND) programs_own.sa_handler = SIG_DFL;
  handler(number, info, context); /* as a jump, so that a stack trace has no frame of ours */
}

/* A library's constructor may come before this one. The holes have a margin that is wider than any page. */
__attribute__((constructor(101))) static void close_holes(void) {
  char* start = holes - (size_t)holes % (size_t)sysconf(_SC_PAGESIZE);
  struct sigaction action;
  if (real_sigaction) return;
  real_sigaction = (SetAction)dlsym(RTLD_NEXT, "sigaction");
  real_sigprocmask = (SetMask)dlsym(RTLD_NEXT, "sigprocmask");
  memset(&action, 0, sizeof action);
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
  real_sigaction(SIGSEGV, &action, &programs_own);
  mprotect(start, (size_t)(holes_end - start), PROT_NONE);
}

int set_action(int number, const struct sigaction* wanted, struct sigaction* old) IN_PLACE_OF("sigaction");
int set_action(int number, const struct sigaction* wanted, struct sigaction* old) {
  struct sigaction action;
  close_holes();
  action = wanted ? *wanted : programs_own;
  sigdelset(&action.sa_mask, SIGSEGV);
  if (number != SIGSEGV) return real_sigaction(number, wanted ? &action : NULL, old);
  if (old) *old = programs_own;
  programs_own = action;
  return 0;
}

static Handler set_handler(int number, Handler handler, int flags) {
  struct sigaction action;
  struct sigaction old;
  memset(&action, 0, sizeof action);
  action.sa_handler = handler;
  action.sa_flags = flags;
  return set_action(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

Handler set_lasting_handler(int number, Handler handler) IN_PLACE_OF("signal");
Handler set_lasting_handler(int number, Handler handler) { return set_handler(number, handler, SA_RESTART); }

/* This is what `signal` means in strict C. */
Handler set_single_handler(int number, Handler handler) IN_PLACE_OF("__sysv_signal");
Handler set_single_handler(int number, Handler handler) {
  return set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}

int set_mask(int how, const sigset_t* wanted, sigset_t* old) IN_PLACE_OF("sigprocmask");
int set_mask(int how, const sigset_t* wanted, sigset_t* old) {
  sigset_t set;
  close_holes();
  if (!wanted) return real_sigprocmask(how, NULL, old);
  set = *wanted;
  sigdelset(&set, SIGSEGV);
  return real_sigprocmask(how, &set, old);
}

/* On Linux the two calls do the same. */
int set_thread_mask(int how, const sigset_t* wanted, sigset_t* old) IN_PLACE_OF("pthread_sigmask");
int set_thread_mask(int how, const sigset_t* wanted, sigset_t* old) { return set_mask(how, wanted, old); }

#ifdef BISECT_LOOKUP
/* A registry is asked for something by its address. If that lies in a hole, its registration was skipped. */
void* real_lookup(void* registry, const volatile char* key) __asm__("__real_" BISECT_LOOKUP)
    __attribute__((weak));
void* lookup(void* registry, const volatile char* key) __asm__("__wrap_" BISECT_LOOKUP);
void* lookup(void* registry, const volatile char* key) {
  if (key >= holes && key < holes_end) report_and_leave((size_t)(key - holes));
  return real_lookup(registry, key);
}
#endif
