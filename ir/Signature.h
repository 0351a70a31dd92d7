// How code at the end of a function's file can call it.
#pragma once

#include "ir/Expr.h"

namespace lw {

struct Signature {
  struct Parameter {
    const Variable *variable = nullptr;
    /// Of a variable that can be passed for it. A C++ reference or class has a `boxedType` instead:
    /// that of the object, which may have no constructor to declare one with.
    std::string declaration, boxedType;
    /// The struct or class that it points or refers to, if any.
    std::string referent;
  };
  /// For a member function, `this` comes first.
  std::vector<Parameter> parameters;
  /// With its scopes and template arguments, or behind `this->`.
  std::string callee;
  /// Those around it, in which its names for global variables hold.
  std::vector<std::string> namespaces;
  /// Of the number that it returns, or of those in the vector or array that it does.
  std::optional<Type> result;
  bool returnsRange = false;
  /// Why a driver cannot call it; empty if one can.
  std::string obstacle;
};

} // namespace lw
