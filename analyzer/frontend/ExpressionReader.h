// Clang's expressions and variables as `ir`. What `ir` cannot express throws a Refusal.
#pragma once

#include "analyzer/frontend/Spelling.h"
#include "analyzer/frontend/VariableFlow.h"
#include "ir/Tree.h"

namespace lw {

class ExpressionReader {
public:
  ExpressionReader(const clang::ASTContext &context, const VariableFlow &flow, Function &function)
      : context(context), spelling(context), flow(flow), function(function) {}

  /// An expression without side effects.
  ExprPtr value(const clang::Expr &expr);
  /// An assignment, increment or chain of assignments.
  ExprPtr effect(const clang::Expr &expr);
  const Variable *variable(const clang::VarDecl &declaration, clang::SourceRange use);
  const clang::VarDecl *declarationOf(const Variable *variable) const {
    return declarations.lookup(variable);
  }

private:
  const Variable *variable(const clang::DeclRefExpr &use);
  ExprPtr valueOrChain(const clang::Expr &expr);
  ExprPtr operatorValue(const clang::Expr &expr);
  ExprPtr namedConstant(const clang::Expr &expr);
  ExprPtr literal(const clang::Expr &expr);
  ExprPtr element(const clang::Expr &lvalue);
  const Variable *pointee(const clang::Expr &pointer, std::vector<ExprPtr> &subscripts);
  ExprPtr call(const clang::CallExpr &call);
  ExprPtr converted(const ExprPtr &value, clang::QualType to, clang::SourceRange where);
  ExprPtr extentOf(const clang::ArrayType &array, const Variable &owner, bool outermost);
  Type typeOf(clang::QualType type, clang::SourceRange where) const;
  Variable &add(Variable variable);
  Refusal obstacle(clang::SourceRange where, const std::string &message) const;

  const clang::ASTContext &context;
  Spelling spelling;
  const VariableFlow &flow;
  Function &function;
  llvm::DenseMap<const clang::VarDecl *, const Variable *> variables;
  llvm::DenseMap<const Variable *, const clang::VarDecl *> declarations;
  std::multimap<std::string, const Variable *> constants;
  int depth = 0;
};

} // namespace lw
