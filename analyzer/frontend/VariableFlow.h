// What a function does with its variables as a whole: which change, escape or are read later.
#pragma once

#include "analyzer/frontend/OwnedBlocks.h"
#include "analyzer/frontend/Preprocessing.h"

#include <clang/AST/Decl.h>
#include <clang/Analysis/CFG.h>
#include <llvm/ADT/DenseSet.h>

namespace lw {

class VariableFlow {
public:
  /// Unless it is `lenient`, whatever an OpenMP region captures escapes.
  VariableFlow(const clang::FunctionDecl &function, bool lenient);

  /// Counts each name that the tree lacks, but a build with other settings may have, as a use of
  /// the variables so called: always as a read, and as a change where it looks like one.
  void noteUnseenUses(const std::vector<Preprocessing::Mention> &mentions);

  /// Whether a pointer or reference to the variable is ever formed.
  bool escapes(const clang::VarDecl &variable) const { return escaping.contains(&variable); }
  /// Whether a loop forms one, or asks for the variable's type or size.
  bool typeMatters(const clang::VarDecl &variable) const { return typed.contains(&variable); }
  /// Whether it keeps the value it was declared with.
  bool neverChanges(const clang::VarDecl &variable) const;
  /// Whether a local variable has its name to itself, so that it can be named anywhere in scope.
  bool hasUniqueName(const clang::VarDecl &variable) const;

  /// Whether it is an automatic variable of this very function, not one that a lambda captures.
  bool owns(const clang::VarDecl &variable) const {
    return variable.hasLocalStorage() && ownerOf(variable) == &function &&
           !variable.isInitCapture();
  }
  bool declares(const clang::IdentifierInfo *name) const { return declarations.contains(name); }
  bool isDeclaredInLoop(const clang::Decl &variable) const { return inLoops.contains(&variable); }
  /// Whether no path from the end of `loop` reads the scalar before writing it.
  bool deadAfter(const clang::Stmt &loop, const clang::VarDecl &variable) const;
  /// The same for the elements of a local array, or of a block that only a local variable knows.
  bool elementsDeadAfter(const clang::Stmt &loop, const clang::VarDecl &variable) const;

private:
  /// The code under an OpenMP directive is a context of its own.
  static const clang::DeclContext *ownerOf(const clang::VarDecl &variable) {
    const clang::DeclContext *owner = variable.getDeclContext();
    while (clang::isa<clang::CapturedDecl>(owner))
      owner = owner->getParent();
    return owner;
  }

  enum class Use { Read, Write, Other };
  void scan(const clang::Stmt *statement, Use use);
  void declare(const clang::VarDecl &variable);
  void noteTypeQueries(const clang::Stmt &statement);
  void scanType(clang::QualType type);
  void buildGraph() const;
  /// `reads` says which mentions of the variable count.
  bool isReadAfter(const clang::Stmt &loop, const clang::VarDecl &variable,
                   llvm::function_ref<bool(const clang::DeclRefExpr &)> reads) const;

  const clang::FunctionDecl &function;
  bool lenient;

  llvm::DenseSet<const clang::VarDecl *> escaping, written, typed;
  llvm::DenseSet<const clang::Decl *> inLoops;
  int loopDepth = 0;
  /// The graph does not show unseen uses, or the sizes in a type such as `double (*)[n]`.
  llvm::DenseSet<const clang::VarDecl *> readUnseen;
  /// Where the text names a variable, and the part of it in which each of the function's can be.
  llvm::DenseSet<clang::SourceLocation> seenNames;
  std::vector<std::pair<const clang::VarDecl *, clang::SourceRange>> scopes;
  const clang::Stmt *scope = nullptr;
  bool inType = false;
  llvm::DenseSet<const clang::Stmt *> overwrites;
  llvm::DenseMap<const clang::IdentifierInfo *, int> declarations;
  /// Null in a template, and where exceptions, setjmp or OpenMP give paths that it would not show.
  mutable std::unique_ptr<clang::CFG> graph;
  mutable bool graphIsBuilt = false;
  mutable llvm::DenseMap<const clang::Stmt *, const clang::CFGBlock *> loopTests;
  bool hiddenPaths = false;
  mutable std::optional<OwnedBlocks> blocks;
};

} // namespace lw
