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
  /// Unless `lenient` is set, every variable that an OpenMP task or other construct that is not
  /// plain captures counts as escaping.
  VariableFlow(const clang::FunctionDecl &function, bool lenient);

  /// Records uses that Clang's tree lacks but another build may have, such as `x++` under a false
  /// `#ifdef`. Each counts as a read of the variable of that name, and also as a change if the
  /// tokens around it look like one.
  void noteUnseenUses(const std::vector<Preprocessing::Mention> &mentions);

  /// Records an OpenMP pragma, on or off. The statement under it may set a copy of any variable.
  void notePragma(clang::SourceLocation where);

  /// Whether a pointer or reference to the variable is ever formed.
  bool escapes(const clang::VarDecl &variable) const { return escaping.contains(&variable); }
  /// Whether a loop takes a pointer or reference to the variable, or asks for its type or size.
  bool typeMatters(const clang::VarDecl &variable) const { return typed.contains(&variable); }
  /// Whether it keeps the value it was declared with.
  bool neverChanges(const clang::VarDecl &variable) const;
  /// Whether no other declaration in the function has this name, so that nothing can shadow it.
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
  /// Whether no code after `loop` uses the elements of a local array, or of an owned heap block.
  bool elementsDeadAfter(const clang::Stmt &loop, const clang::VarDecl &variable) const;

private:
  /// The function that declares the variable. Clang gives the code under an OpenMP directive a
  /// context of its own, which this looks through.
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
  /// The outermost statement under a pragma that holds `inner` and not `loop`; null if none does.
  const clang::Stmt *constructAround(const clang::Stmt &inner, const clang::Stmt &loop) const;
  bool holds(const clang::Stmt &outer, const clang::Stmt &inner) const;
  /// `reads` says which mentions of the variable count.
  bool isReadAfter(const clang::Stmt &loop, const clang::VarDecl &variable,
                   llvm::function_ref<bool(const clang::DeclRefExpr &)> reads) const;

  const clang::FunctionDecl &function;
  bool lenient;

  llvm::DenseSet<const clang::VarDecl *> escaping, written, typed;
  llvm::DenseSet<const clang::Decl *> inLoops;
  int loopDepth = 0;
  /// Variables with a read that the graph does not show: one from `noteUnseenUses`, or a size in a
  /// type such as `double (*)[n]`.
  llvm::DenseSet<const clang::VarDecl *> readUnseen;
  /// The places where Clang's tree names a variable, and the scope of each local variable.
  llvm::DenseSet<clang::SourceLocation> seenNames;
  std::vector<std::pair<const clang::VarDecl *, clang::SourceRange>> scopes;
  /// Those under pragmas.
  std::vector<const clang::Stmt *> constructs;
  const clang::Stmt *scope = nullptr;
  bool inType = false;
  llvm::DenseSet<const clang::Stmt *> overwrites;
  llvm::DenseMap<const clang::IdentifierInfo *, int> declarations;
  /// The control-flow graph. Null in a template, and where exceptions, setjmp or OpenMP give paths
  /// that it would not show.
  mutable std::unique_ptr<clang::CFG> graph;
  mutable bool graphIsBuilt = false;
  mutable llvm::DenseMap<const clang::Stmt *, const clang::CFGBlock *> loopTests;
  bool hiddenPaths = false;
  mutable std::optional<OwnedBlocks> blocks;
};

} // namespace lw
