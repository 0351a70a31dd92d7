"""Iterators, inheritance, and names that generated C++ must get right."""

from tests.cli.kinds import Kept, KindsCase
from tests.cli.programs import SHOW

RANGES = {
    "iterators": Kept(SHOW + """\
#include <vector>
void work(std::vector<int> &to, const std::vector<int> &from) {
  auto next = from.cbegin() + 1;
  for (auto it = to.begin(); it != to.end(); ++it) {
    *it += *next++ * (it - to.begin());
    *it += next[-2];
  }
  printf("%d", int(from.end() - next));
}
int main() {
  std::vector<int> a{1, 2, 3, 4}, b{5, 6, 7, 8, 9, 10}, none;
  work(a, b);
  work(none, b);
  show(a);
}
""", "tile(it:2)", False),

    "iterators as parameters": Kept(SHOW + """\
#include <vector>
struct Point { double x, y; };
void work(std::vector<Point>::iterator first, std::vector<Point>::iterator last) {
  for (; first < last; first++)
    first->x += 2 * (*first).y;
  printf("%d", first == last);
}
int main() {
  std::vector<Point> points{{1, 2}, {3, 4}, {5, 6}};
  work(points.begin() + 1, points.end());
  for (Point &point : points) printf(" %g", point.x);
}
""", "parallel(first)"),

    "a range with its own begin and end": Kept(SHOW + """\
class Slice {
  double *start; int count;
public:
  Slice(double *start, int count) : start(start), count(count) {}
  double *begin() const { return start; }
  double *end() const { return start + count; }
};
void work(const Slice &slice) { for (auto &x : slice) [[likely]] x *= 2; }
int main() { double a[] = {1, 2, 3, 4}; work(Slice(a + 1, 2)); show(a); }
""", "reverse(x)"),

    "elements whose type has no name": Kept(SHOW + """\
struct { double value; } cells[5];
void work() { for (auto &cell : cells) cell.value = 2; }
int main() { work(); printf("%g", cells[4].value); }
""", "reverse(cell)"),
}

CLASSES = {
    "protected members of a private base": Kept(SHOW + """\
struct Base { protected: int n = 9; double a[9] = {}; };
class Derived : Base {
public:
  void work() { for (int i = 0; i < n; i++) a[i] = i; }
  void print() { show(a); }
};
int main() { Derived d; d.work(); d.print(); }
""", "parallel(i)"),

    "a static member through an element": Kept(SHOW + """\
struct Item { static int scale; int value; };
int Item::scale = 3;
void work(Item *items) { for (int i = 0; i < 4; i++) items[i].value = items[i].scale * i; }
int main() { Item items[4]; work(items); printf("%d", items[3].value); }
""", "reverse(i)"),

    "kernels go in front of attributes and template heads": Kept(SHOW + """\
template <class T> struct Table { T a[9]; template <int K> int work(); };
template <class T> template <int K> [[nodiscard]] int Table<T>::work() {
  for (int i = 0; i < 9; i++) a[i] = i / T(K);
  return K;
}
int main() { Table<float> table; printf("%d", table.work<2>()); show(table.a); }
""", "reverse(i)"),

    "a number argument of any type": Kept(SHOW + """\
template <auto K> [[gnu::noinline]] void work(double *a) {
  for (int i = 0; i < 9; i++) a[i] = (i - K) / 2;
}
int main() { double a[9]; work<3>(a); show(a); work<3U>(a); show(a); }
""", "reverse(i)"),

    "a type that a parameter hides": Kept(SHOW + """\
struct Item { int value; };
template <class T> void work(T *a, int Item) { for (int i = 0; i < 9; i++) a[i].value = i + Item; }
int main() { Item items[9]; work(items, 2); printf("%d", items[4].value); }
""", "reverse(i)"),
}


class CppIdiomsTest(KindsCase):
    suffix, compiler, standard = ".cpp", "g++", "-std=c++20"

    def test_ranges(self):
        self.check_kept(RANGES)

    def test_classes(self):
        self.check_kept(CLASSES)
