// The body of a C function, parsed and analysed as one region.
#pragma once

#include "analyzer/DependenceAnalysis.h"
#include "analyzer/ModelBuilder.h"
#include "analyzer/frontend/Frontend.h"

namespace lw {

/// The body can use the size n and the matrices a to f.
struct Snippet {
  explicit Snippet(const std::string &body)
      : file(parse({.path = "snippet.c",
                    .flags = std::vector<std::string>(),
                    .text = "double a[2000][2000], b[2000][2000], c[2000][2000], d[2000][2000],"
                            " e[2000][2000], f[2000][2000]; void work(int n) {" +
                            body + "}"},
                   messages)),
        model(buildModel({&file->functions.front(), file->functions.front().body->children})),
        constraints(constraintsOf(model, allDependences(model), Renaming::Yes)) {}

  std::string messages;
  std::unique_ptr<SourceFile> file;
  Model model;
  Constraints constraints;
};

} // namespace lw
