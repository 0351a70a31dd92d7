"""The launcher's own threads leave a program as it was."""

from tests.launch.case import PRODUCT, USE_OF_PRODUCT, LaunchCase

START = """\
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
""" + PRODUCT + USE_OF_PRODUCT + """\
static int threads(void) {
  int count = -2;
  DIR *tasks = opendir("/proc/self/task");
  while (readdir(tasks))
    count++;
  closedir(tasks);
  return count;
}
"""
BUILD = "gcc -O1 -ffp-contract=off t.c -lm"


class ThreadTest(LaunchCase):

    def test_threads_start_without_switching_on_the_users_pragmas(self):
        self.write(
            "t.c",
            START.replace("  for (int i = 0; i < n", "#pragma omp for\n  for (int i = 0; i < n") +
            """\
int main(void) {
#ifdef _OPENMP
  puts("on");
#endif
#pragma omp parallel
  puts("once");
  checksum();
  printf("%d threads\\n", threads());
}
""")
        self.assertEqual(
            self.shell(f"loopwright launch {BUILD}; ./a.out").stdout, "once\n3 threads\n")

    def test_errno_flags_and_rounding_are_the_callers(self):
        self.write(
            "t.c", START + """\
double x[400000], y[400000];
void roots(void) {
  for (int i = 0; i < 400000; i++)
    y[i] = log(x[i]) / 3;
}
int main(void) {
  for (int wrong = -1; wrong < 400000; wrong += 100000) {
    for (int i = 0; i < 400000; i++)
      x[i] = i == wrong ? -1 : i + 2;
    fesetround(wrong > 0 ? FE_UPWARD : FE_TONEAREST);
    feclearexcept(FE_ALL_EXCEPT);
    errno = 7;
    roots();
    printf("%d %x %a\\n", errno, fetestexcept(FE_ALL_EXCEPT), y[390001]);
  }
}
""")
        self.both(BUILD + " -frounding-math")
        self.assertIn("lw_roots", self.rewritten_in())

    def test_forks_signals_and_the_last_thread(self):
        self.write(
            "t.c", START + """\
static void *later(void *unused) {
  printf("%a\\n", checksum());
  return unused;
}
int main(void) {
  checksum();
  sigset_t set;
  int taken;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &set, 0);
  kill(getpid(), SIGUSR1);
  sigwait(&set, &taken);
  if (fork() == 0)
    exit(later(0) != 0);
  wait(&taken);
  pthread_t thread;
  pthread_create(&thread, 0, later, 0);
  pthread_exit(0);
}
""")
        self.assertEqual(self.both(BUILD, "timeout 20 ./a.out").count("0x"), 2)

    def test_a_library_takes_its_threads_with_it(self):
        self.write("l.c", PRODUCT + USE_OF_PRODUCT + "double work(void) { return checksum(); }\n")
        self.write(
            "t.c", START + """\
int main(void) {
  for (int round = 0; round < 2; round++) {
    void *library = dlopen("./l.so", RTLD_NOW);
    ((double (*)(void))dlsym(library, "work"))();
    printf("%d ", threads());
    dlclose(library);
    while (threads() > 1)
      sched_yield();
  }
}
""")
        printed = self.shell(f"loopwright launch gcc -O1 -shared -fPIC l.c -o l.so; {BUILD}; "
                             "timeout 20 ./a.out").stdout
        self.assertEqual(printed, "3 3 ")

    def test_callers_on_several_threads_have_no_race(self):
        self.write(
            "t.c", START + """\
static void *work(void *own) {
  for (int round = 0; round < 3; round++)
    product(N, a, b, own);
  return 0;
}
int main(void) {
  static double other[N * N];
  pthread_t thread;
  checksum();
  pthread_create(&thread, 0, work, other);
  work(c);
  pthread_join(thread, 0);
  printf("%a %a\\n", c[77], other[77]);
}
""")
        self.both(BUILD + " -fsanitize=thread", "setarch -R ./a.out")

    def test_a_guard_leaves_the_counters_of_a_pragmas_loop_in_registers(self):
        self.write(
            "t.c",
            PRODUCT.replace("for (int ",
                            "for (").replace("*c) {",
                                             "*c) {\n  int i, j, k;\n#pragma omp parallel for"))
        self.assertNotRegex(self.shell("loopwright optimize t.c -- -fopenmp").stdout, r"&[jkn]\b")
