// Has the compiler under test build a program, runs that, and names what went wrong.
#pragma once

#include "tools/difftest/Nest.h"

namespace lw::nests {

struct Compiler {
  /// For the shell. The source, `-o` and the program's name follow it.
  std::string command;
  /// For compiling, and again for running.
  unsigned seconds = 0;
};

struct Failure {
  enum Kind {
    WrongResult,
    ProgramCrash,
    ProgramTimeOut,
    CompilerCrash,
    CompilerTimeOut,
    /// It refuses a valid program.
    CompilerError
  } kind = WrongResult;
  /// One line that stays the same while the program shrinks.
  std::string symptom;
  /// What the program or the compiler printed.
  std::string output;

  bool isLike(const Failure &other) const { return kind == other.kind && symptom == other.symptom; }
  bool isTimeOut() const { return kind == ProgramTimeOut || kind == CompilerTimeOut; }
  bool stopsCompiler() const { return kind >= CompilerCrash; }
};
/// Such as "wrong-result".
const char *nameOf(Failure::Kind kind);

std::optional<Failure> tryNest(const Compiler &compiler, const Nest &nest);

/// Throws UsageError unless the command builds a trivial program that then runs.
void checkCompiler(const Compiler &compiler);

} // namespace lw::nests
