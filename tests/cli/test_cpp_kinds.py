"""C++ as it is written: containers, members, lambdas and templates."""

from tests.cli.kinds import Kept, KindsCase
from tests.cli.programs import SHOW

VECTORS = SHOW + """\
#include <vector>
using Rows = std::vector<std::vector<int>>;
void work(Rows &to, const Rows &from) {
  for (std::size_t i = 0; i < to.size(); ++i)
    for (std::size_t j = 0; j < to[0].size(); ++j)
      to[i][j] = 2 * from[j][i] + 1;
}
int main() {
  Rows a(3, {0, 0, 0}), b{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, none;
  work(a, b);
  work(a, a);
  work(none, none);
  for (auto &row : a) show(row);
}
"""

JAGGED = SHOW + """\
#include <vector>
void work(std::vector<std::vector<int>> &rows) {
  for (std::size_t i = 0; i < rows.size(); ++i)
    for (std::size_t j = 0; j < rows[i].size(); ++j)
      rows[i][j] += i * j;
}
int main() {
  std::vector<std::vector<int>> rows{{1}, {}, {2, 3, 4, 5}, {6, 7}};
  work(rows);
  for (auto &row : rows) show(row);
}
"""

MATRIX = SHOW + """\
class View {
  double *data_;
  int size_, stride_;
public:
  View(double *data, int size, int stride) : data_(data), size_(size), stride_(stride) {}
  int size() const { return size_; }
  double &operator()(int i, int j) { return data_[i * stride_ + j]; }
  const double *operator[](int i) const { return data_ + i * stride_; }
};
void work(View m) {
  for (int i = 1; i < m.size(); i++)
    for (int j = 0; j < m.size(); j++)
      m(i, j) += m[i - 1][j] / 2;
}
int main() {
  double cells[25] = {1, 2, 3, 4, 5};
  work(View(cells, 5, 5));
  work(View(cells, 5, 2));  // The rows overlap.
  show(cells);
}
"""

RANGE_FOR = SHOW + """\
#include <array>
void work(std::array<int, 6> &values, const int &factor) {
  for (auto &x : values) x *= factor;
}
int main() {
  std::array<int, 6> values{1, 2, 3, 4, 5, 6};
  work(values, 2);
  work(values, values[2]);  // The factor changes halfway.
  show(values);
}
"""

MEMBERS = SHOW + """\
struct Base { int cells[6] = {1, 2, 3, 4, 5, 6}; };
class Grid : public Base {
  static constexpr int scale = 3;
  int size = 6;
public:
  mutable int cells[6] = {};
  void work() const {
    for (int i = 1; i < this->size; i++) cells[i] = Base::cells[i - 1] * scale;
  }
};
int main() {
  Grid grid;
  grid.work();
  show(grid.cells);
}
"""

LAMBDAS = SHOW + """\
void work(double *a, int n) {
  double last = 0;
  auto even = [&](int k) -> double & { return a[2 * k]; };
  for (int i = 0; i < n; i++) even(i) += i;
  [&, n] {
    for (int j = 0; j < n; j++) {
      last = a[j];
      a[j] = last * last;
    }
  }();
  a[0] = last;
}
int main() {
  double a[10] = {1, 2, 3, 4, 5, 6};
  work(a, 5);
  show(a);
}
"""

TEMPLATE = SHOW + """\
template <class T, int Lag> struct Filter {
  T taps[6] = {1, 2, 3, 4, 5, 6};
  void work() {
    for (int i = 1; i < 6; i++) taps[i] += taps[i - Lag] / 2;
  }
};
template <class T, int Lag> void run() {
  Filter<T, Lag> filter;
  filter.work();
  show(filter.taps);
}
int main() {
  run<int, 0>();
  run<float, 0>();
  // more
}
"""

RECURRENCE = TEMPLATE.replace("// more", "run<int, 1>();")


class CppKindsTest(KindsCase):
    suffix, compiler, standard = ".cpp", "g++", "-std=c++17"

    def test_containers(self):
        self.check_kept({
            "nested vectors: distinct, the same, empty": Kept(VECTORS, "interchange(i,j)"),
            "jagged rows": Kept(JAGGED, "parallel(i)"),
            "range-for with a reference into the range": Kept(RANGE_FOR, "reverse(x)"),
        })

    def test_classes_lambdas_and_templates(self):
        self.check_kept({
            "inline operators over private members": Kept(MATRIX, "interchange(i,j)"),
            "a member that hides its base's": Kept(MEMBERS, "reverse(i)"),
            "a called lambda, and a loop in one": Kept(LAMBDAS, "reverse(i); parallel(j)"),
            "two instantiations of a class": Kept(TEMPLATE, "reverse(i)"),
        })

    def test_a_later_instantiation_runs_the_original_loop(self):
        expected = self.printed_by(RECURRENCE)
        transformed = self.rewrite("transform", TEMPLATE, "--step", "reverse(i)").stdout
        self.assertEqual(self.printed_by(transformed.replace("// more", "run<int, 1>();")),
                         expected)

        offloaded = self.rewrite("offload", TEMPLATE, "--always", "--device=cpu").stdout
        output, kernels = self.run_offloaded(offloaded.replace("// more", "run<int, 1>();"))
        self.assertEqual(output, expected)
        self.assertEqual(len(kernels), 2)

    def test_an_illegal_instantiation_keeps_its_order_with_a_warning(self):
        result = self.rewrite("transform", RECURRENCE, "--step", "reverse(i)")
        self.assertRegex(result.stderr, r"(?s)warning: reverse\(i\) would reverse .*<int, 1>")
        self.assertNotEqual(result.stdout, RECURRENCE)
        self.assertEqual(self.printed_by(result.stdout), self.printed_by(RECURRENCE))
