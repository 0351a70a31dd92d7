// `loopwright difftest`: tests a compiler on generated nests.
#pragma once

#include "tools/Batch.h"
#include "tools/difftest/Generator.h"
#include "tools/difftest/Trial.h"

namespace lw {

struct DiffTestRequest {
  nests::Compiler compiler;
  nests::Series series;
  unsigned jobs = 0;
  /// Where the findings go, and the JUnit report if one is wanted.
  std::string directory, junit;
};

ExitStatus runDiffTest(const DiffTestRequest &request);

} // namespace lw
