from tests.checks.case import CheckCase


class OutOfBoundsTest(CheckCase):
    check = "out-of-bounds"

    def test_arrays(self):
        self.expect("""
#define DIM 2
float v[100], m[30][20];
struct Body { float x[3]; } bodies[8];
struct Packet { int length; char bytes[1]; };
void exit(int), show(float);
void wrong(int n) {
  float w[n];
  for (int i = 0; i <= 100; i++) v[i] = 0; // warning: it is 100 at (i=100), and the extent is 100
  for (int i = 0; i < n; i++) show(v[i - 1]); // warning: goes below 0
  for (int i = 0; i <= n; i++) w[i] = 0; // warning: past the end of its array
  for (int i = 100; i > 0; i--) v[i] = 0; // warning: v[i]
  for (unsigned i = 0; i < 60; i++) v[2 * i] = 0; // warning: (i=50)
  for (int i = 0; i < 30; i++) m[i][i] = 0; // warning: subscript 2 of m[i][i]
  for (int i = 0; i < 4; i++) bodies[i].x[i] = 0; // warning: (i=3)
  for (float *p = v; p <= v + 100; p++) *p = 0; // warning: it is 100
}
void right(int n, float hint[4], struct Packet *packet) {
  for (int i = 0; i < n; i++) v[i] = 0;
  for (int i = 0; i < 8; i++) hint[i] = packet->bytes[i];
  for (int i = 0; i < 128; i++) show(i < 100 ? v[i] : 0);
  for (int i = 0; i < 128 && v[i] > 0; i++) v[i] = 0;
  for (int i = 0; i < 128; i++) if (m[0][0] > i) v[i] = 0;
  for (int i = 0; i < 128; i++) { if (i == 100) break; v[i] = 0; }
  for (int i = 0; i < 128; i++) { if (i == 100) exit(1); v[i] = 0; }
  for (int i = 0; i < 600; i++) (&m[0][0])[i] = 0;
  for (int i = 0; i <= 100; i++) hint = &v[i];
  if (DIM > 2)
    for (int i = 0; i < 200; i++) v[i] = 0;
}
void returns_first(void) {
  if (DIM < 3)
    return;
  for (int i = 0; i < 200; i++) v[i] = 0;
}
""")

    def test_containers(self):
        self.expect("""
#include <array>
#include <vector>
using std::size_t;
void f(std::vector<int> &v, std::array<int, 4> &a, int n) {
  for (size_t i = 0; i <= v.size(); i++) v[i] = 0; // warning: past the end
  for (size_t i = 0; i < v.size(); i++) a[0] += v[i + 1]; // warning: v[i + 1]
  for (int i = 0; i < 5; i++) a[i] = 0; // warning: the extent is 4
  for (size_t i = 0; i + 1 < v.size(); i++) v[i] = v[i + 1];
  for (int i = 0; i < n; i++) v[i] = 0;
  for (int i = 0; i < 100; i++) v[i] = 0;
  for (size_t i = 0, end = v.size(); i < end; i++) { v.push_back(0); v[i + 1] = 0; }
}
""", "f.cpp")
