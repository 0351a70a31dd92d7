"""An offloaded program keeps what belongs to its threads and its process."""

from tests.offload.case import OffloadCase

COMPUTE = """\
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static int a[1 << 21], b[1 << 21], n = 5000;
void compute(int steps) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      a[i] = (a[i] + b[i] + 1) & 1023;
    %s
    for (int i = 0; i < n; i++)
      b[i] = a[n - 1 - i] + t;
  }
}
"""
PLAIN = COMPUTE % ""

SIGNALS = PLAIN + """\
static void note(int number) { printf("caught %d\\n", number); }
int main(void) {
  static char room[1 << 14];
  stack_t stack = {.ss_sp = room, .ss_size = sizeof room};
  sigaltstack(&stack, 0);
  signal(SIGUSR1, note);
  signal(SIGSEGV, note);
  signal(SIGHUP, SIG_IGN);
  compute(2);
  sigset_t set;
  sigprocmask(SIG_BLOCK, 0, &set);
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    sigaction(number, 0, &action);
    printf("%d %d %d\\n", action.sa_handler == note, action.sa_handler == SIG_DFL,
           sigismember(&set, number));
  }
  sigaltstack(0, &stack);
  printf("%d %d\\n", stack.ss_sp == room, rand());
  raise(SIGUSR1);
  raise(SIGHUP);

  /* No thread of the driver's may take this one. */
  int number = 0;
  sigaddset(&set, SIGTERM);
  sigprocmask(SIG_BLOCK, &set, 0);
  kill(getpid(), SIGTERM);
  usleep(100000);
  sigwait(&set, &number);
  printf("%d\\n", number);
}
"""

CHILDREN = PLAIN + """\
static volatile sig_atomic_t children;
static void count(int number) { children++; }
int main(void) {
  signal(SIGCHLD, %s);
  compute(2);
  printf("%%d %%d\\n", a[1], children);
}
"""

AT_EXIT = PLAIN + """\
struct Last {
  ~Last() {
    compute(2);
    printf("%%d\\n", a[1]);
  }
} last;
static void *leave(void *) { exit(0); }
int main() {
  %s
}
"""

FORK = PLAIN + """\
int main(void) {
  compute(2);
  if (fork() == 0) {
    alarm(20);
    compute(3);
    printf("child %d\\n", a[1]);
    return 0;
  }
  int status = 0;
  wait(&status);
  compute(1);
  printf("parent %d %d\\n", a[1], status);
}
"""

MAIN_LEAVES = PLAIN + """\
static void *work(void *unused) {
  usleep(100000);
  compute(2);
  usleep(100000);
  printf("%%d\\n", a[1]);
  return 0;
}
int main(void) {
  alarm(60);
  %s
  pthread_t thread;
  pthread_create(&thread, 0, work, 0);
  pthread_exit(0);
}
"""

PRIVATE = """\
#include <stdio.h>
enum { M = %d };
static int out[512];
void compute(void) {
  for (int i = 0; i < 512; i++) {
    long history[M];
    history[0] = i;
    for (int j = 1; j < M; j++)
      history[j] = history[j - 1] * 3 %% 1009;
    long mix = 0;
    for (int j = M - 1; j >= 0; j--)
      mix = (mix * 5 + history[j]) %% 1013;
    out[i] = mix;
  }
}
int main(void) {
  compute();
  printf("%%d\\n", out[511]);
}
"""


class HostStatementTest(OffloadCase):
    def check(self, statement, main):
        text = COMPUTE % statement + "int main(void) {\n" + main + "\n}\n"
        self.assertEqual(self.check_same(text), 1)
        self.assertIn("host task", self.remarks)

    def test_the_caller_holds_the_stream(self):
        self.check('printf("%d\\n", a[3]);',
                   "alarm(60); flockfile(stdout); compute(1500); funlockfile(stdout);")

    def test_errno_goes_in(self):
        self.check('printf("%d %m\\n", a[3]);', "errno = ENOENT; compute(3);")

    def test_errno_comes_out(self):
        self.check('fprintf(stderr, "%d\\n", a[3]);',
                   'dup2(fileno(fopen("/dev/null", "r")), 2); compute(3); printf("%d\\n", errno);')

    def test_the_rounding_mode_of_printing(self):
        self.check('printf("%d %.0f\\n", a[3], 0.25);',
                   "int fesetround(int); fesetround(0x800); compute(3);")

    def test_a_root_in_a_kernel_keeps_its_place_among_them(self):
        text = ("#include <math.h>\n" + COMPUTE % 'printf("%d %m\\n", a[3]);').replace(
            "a[n - 1 - i] + t", "sqrt(1.5 - t) > 0") + "int main(void) { compute(4); }\n"
        self.assertEqual(self.check_same("#define _GNU_SOURCE\n" + text), 8)
        self.assertIn("shares errno", self.remarks)


class ProcessTest(OffloadCase):
    def test_signal_handlers_masks_and_stacks_survive(self):
        self.assertEqual(self.check_same(SIGNALS), 1)

    def test_a_program_that_watches_for_children_hears_of_none(self):
        for handler in ("count", "SIG_IGN"):
            self.assertEqual(self.check_same(CHILDREN % handler), 0)

    def test_a_region_in_a_global_destructor_runs_on_the_host(self):
        from_thread = "pthread_t t; pthread_create(&t, 0, leave, 0); pause();"
        for main, runs in (("compute(1);", 1), ("", 0), ("compute(1);" + from_thread, 1),
                           ("compute(1); atexit([] { compute(1); });", 1)):
            with self.subTest(main):
                self.assertEqual(self.check_same(AT_EXIT % main, name="f.cpp"), runs)

    def test_a_forked_child_runs_on_the_host(self):
        self.assertEqual(self.check_same(FORK), 2)

    def test_the_process_ends_with_the_last_of_its_own_threads(self):
        for first, runs in (("compute(1);", 2), ("", 1)):
            self.assertEqual(self.check_same(MAIN_LEAVES % first), runs)

    def test_a_group_with_too_much_private_memory_runs_on_the_host(self):
        for size, device, runs in ((8192, "gpu", 0), (8192, "cpu", 1), (2048, "gpu", 1)):
            with self.subTest(size=size, device=device):
                self.assertEqual(self.check_same(PRIVATE % size, device=device, transfers=["auto"]),
                                 runs)
