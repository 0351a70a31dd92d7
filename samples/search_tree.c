// The cost of an optimal binary search tree over n keys, by dynamic programming. As written, every
// loop carries a dependence.
#include "sample.h"

#define MAX_KEYS 2000

// lookups_before[i] counts the look-ups of all keys below i.
static int lookups_before[MAX_KEYS + 1];
// cost[first][end] is the least cost of a tree of the keys in [first, end), and zero if it is
// empty.
static int cost[MAX_KEYS + 1][MAX_KEYS + 1];

void compute(int n) {
  for (int first = n - 1; first >= 0; first--)
    for (int end = first + 1; end <= n; end++) {
      int best = cost[first + 1][end];
      for (int root = first + 1; root < end; root++) {
        int subtrees = cost[first][root] + cost[root + 1][end];
        if (subtrees < best)
          best = subtrees;
      }
      cost[first][end] = best + lookups_before[end] - lookups_before[first];
    }
}

int main(int argc, char **argv) {
  const int n = sample_size(argc, argv, 1500, MAX_KEYS);
  for (int i = 0; i < n; i++)
    lookups_before[i + 1] = lookups_before[i] + 1 + (int)(100.0 * fabs(sample_random(1, i)));

  struct sample_run run = {0};
  for (int call = 0; call < SAMPLE_CALLS; call++) {
    for (int first = 0; first <= n; first++)
      memset(cost[first], 0, (n + 1) * sizeof cost[first][0]);
    sample_start_timer(&run);
    compute(n);
    sample_stop_timer(&run);
  }
  for (int first = 0; first < n; first++)
    for (int end = first + 1; end <= n; end++)
      sample_record(&run, cost[first][end]);
  sample_report(&run);
  return 0;
}
