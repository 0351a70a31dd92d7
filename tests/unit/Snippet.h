// The body of a C function, parsed and analysed as one region.
#pragma once

#include "analyzer/DependenceAnalysis.h"
#include "analyzer/ModelBuilder.h"
#include "analyzer/frontend/Frontend.h"

namespace lw {

/// The body can use the sizes n, p, q and r, the pointers x and y, the scalar `kept` that outlives
/// it, and the matrices a to f.
struct ParsedSnippet {
  explicit ParsedSnippet(const std::string &body)
      : file(parse({.path = "snippet.c",
                    .flags = std::vector<std::string>(),
                    .text = "double a[2000][2000], b[2000][2000], c[2000][2000], d[2000][2000],"
                            " e[2000][2000], f[2000][2000], kept;"
                            " void work(int n, int p, int q, int r, double *x, double *y) {" +
                            body + "}"},
                   messages)),
        region{&file->functions.front(), file->functions.front().body->children} {}

  std::string messages;
  std::unique_ptr<SourceFile> file;
  Region region;
};

struct Snippet : ParsedSnippet {
  explicit Snippet(const std::string &body)
      : ParsedSnippet(body), model(buildModel(region)),
        constraints(constraintsOf(model, allDependences(model), Renaming::Yes)) {}

  Model model;
  Constraints constraints;
};

} // namespace lw
