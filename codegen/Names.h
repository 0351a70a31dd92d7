// Chooses the names of variables in generated code, so that none captures or hides another.
#pragma once

#include "ir/Tree.h"

namespace lw {

class Names {
public:
  using Test = std::function<bool(const std::string &)>;

  /// No name for which `reserved` is true is ever chosen, and each ends in `ending`.
  explicit Names(Test reserved, std::string ending = "")
      : reserved(std::move(reserved)), ending(std::move(ending)) {}

  /// Names the variable until the present scope closes.
  const std::string &declare(const Variable *variable);
  /// A name like `wish` that nothing in scope has.
  std::string fresh(const std::string &wish);
  /// A variable that was never declared here is the user's, under the user's name.
  std::string of(const Variable *variable) const;
  /// Makes `text` stand for the variable until the present scope closes.
  void bind(const Variable *variable, const std::string &text);

  void open() { scopeStarts.push_back(entries.size()); }
  void close();

private:
  Test reserved;
  std::string ending;
  std::vector<std::pair<const Variable *, std::string>> entries;
  std::vector<size_t> scopeStarts;
};

/// For code inside or beside the user's: every identifier and macro that the file can see.
Names namesBeside(const SourceFile &file);
/// For a function of its own in the user's file, where the user's variables can keep their names.
Names namesInHostFunction(const SourceFile &file, const Function &function);
/// For a kernel. Each name ends in an underscore, as no keyword, type, macro or function of OpenCL
/// C does that begins with a letter.
Names namesInKernel();

} // namespace lw
