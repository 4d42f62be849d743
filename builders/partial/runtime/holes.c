/* Linked into each partial program. It makes the holes fault, and reports the first that is reached.
 *
 * It is compiled with the project's own flags, as C or as C++. The program's calls that would replace or
 * block the handler of SIGSEGV are led here by the linker's --wrap, and every other fault goes on to the
 * program's own handler. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define QUOTED(name) #name
#define REAL(name) __asm__(QUOTED(__real_##name))
#define WRAPPED(name) __asm__(QUOTED(__wrap_##name))

extern char holes[] __asm__("bisect_holes");
extern char holes_end[] __asm__("bisect_holes_end");
extern const char report_file[] __asm__("bisect_holes_report");

typedef void (*Handler)(int);
int real_sigaction(int, const struct sigaction*, struct sigaction*) REAL(sigaction);
Handler real_signal(int, Handler) REAL(signal);
int real_sigprocmask(int, const sigset_t*, sigset_t*) REAL(sigprocmask);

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
    real_signal(number, SIG_DFL);
    raise(number);
    return;
  }
  if (programs_own.sa_flags & SA_RESETHAND) programs_own.sa_handler = SIG_DFL;
  handler(number, info, context); /* as a jump, so that a stack trace has no frame of ours */
}

/* The holes have a margin on both sides that is wider than any page. */
__attribute__((constructor(101))) static void close_holes(void) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char* start = holes - (size_t)holes % page;
  struct sigaction action;
  memset(&action, 0, sizeof action);
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
  real_sigaction(SIGSEGV, &action, &programs_own);
  mprotect(start, (size_t)(holes_end - start), PROT_NONE);
}

int set_action(int number, const struct sigaction* wanted, struct sigaction* old) WRAPPED(sigaction);
int set_action(int number, const struct sigaction* wanted, struct sigaction* old) {
  struct sigaction action = wanted ? *wanted : programs_own;
  sigdelset(&action.sa_mask, SIGSEGV);
  if (number != SIGSEGV) return real_sigaction(number, wanted ? &action : NULL, old);
  if (old) *old = programs_own;
  programs_own = action;
  return 0;
}

Handler set_handler(int number, Handler handler) WRAPPED(signal);
Handler set_handler(int number, Handler handler) {
  const Handler old = programs_own.sa_handler;
  if (number != SIGSEGV) return real_signal(number, handler);
  programs_own.sa_handler = handler;
  programs_own.sa_flags = 0;
  return old;
}

/* On Linux the two calls do the same, and only this one needs no library of threads. */
static int set_mask(int how, const sigset_t* wanted, sigset_t* old) {
  sigset_t set;
  if (!wanted) return real_sigprocmask(how, NULL, old);
  set = *wanted;
  sigdelset(&set, SIGSEGV);
  return real_sigprocmask(how, &set, old);
}

int set_process_mask(int how, const sigset_t* wanted, sigset_t* old) WRAPPED(sigprocmask);
int set_process_mask(int how, const sigset_t* wanted, sigset_t* old) { return set_mask(how, wanted, old); }
int set_thread_mask(int how, const sigset_t* wanted, sigset_t* old) WRAPPED(pthread_sigmask);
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
