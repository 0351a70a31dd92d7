"""The user's names never meet OpenCL's."""

from tests.offload.case import OffloadCase

PRODUCT = """\
#include <stdio.h>
static float %(a)s[70][70], %(b)s[70][70], %(c)s[70][70];
void compute(int %(n)s, float %(s)s) {
  for (int %(i)s = 0; %(i)s < %(n)s; %(i)s++)
    for (int %(j)s = 0; %(j)s < %(n)s; %(j)s++)
      for (int k = 0; k < %(n)s; k++)
        %(c)s[%(i)s][%(j)s] += %(s)s * %(a)s[%(i)s][k] * %(b)s[k][%(j)s];
}
int main(void) {
  %(a)s[1][2] = %(b)s[2][3] = 3;
  compute(67, 2);
  printf("%%g\\n", %(c)s[1][3]);
}
"""


class NameTest(OffloadCase):
    def test_functions_types_macros_and_keywords(self):
        for names in ("barrier get_local_id get_group_id kernel half CLK_LOCAL_MEM_FENCE float4",
                      "any select min x x_ lw_error image2d_t"):
            for device in ("cpu", "gpu"):
                with self.subTest(names, device=device):
                    text = PRODUCT % dict(zip("abcnsij", names.split()))
                    self.assertEqual(self.check_same(text, device=device, transfers=["auto"]), 1)
