# Third-party headers take longer to parse than most files that use them, so each set below is
# compiled once. The project's own headers stay out: scripts/lint does not look into these sets.

# A precompiled header serves only code that is compiled like it. The clang-tidy module is a shared
# library of the layers, which decides how.
function(loopwright_shared_code target)
  target_compile_options(${target} PRIVATE -fPIC -fvisibility=hidden)
endfunction()

function(loopwright_header_set name)
  set(empty ${PROJECT_BINARY_DIR}/Empty.cpp)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_library(headers-${name} OBJECT ${empty})
  target_include_directories(headers-${name} SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_precompile_headers(headers-${name} PRIVATE ${ARGN})
  loopwright_shared_code(headers-${name})
endfunction()

function(loopwright_use_headers target name)
  target_precompile_headers(${target} REUSE_FROM headers-${name})
  loopwright_shared_code(${target})
endfunction()

set(STANDARD_HEADERS
    <algorithm> <array> <atomic> <bit> <chrono> <cmath> <cstdint> <cstring> <deque> <functional>
    <map> <memory> <mutex> <numeric> <optional> <regex> <set> <span> <sstream> <stdexcept> <string>
    <string_view> <thread> <unordered_map> <utility> <variant> <vector>)
set(LLVM_HEADERS
    <llvm/ADT/StringExtras.h> <llvm/Support/CommandLine.h> <llvm/Support/FileSystem.h>
    <llvm/Support/FormatVariadic.h> <llvm/Support/JSON.h> <llvm/Support/MemoryBuffer.h>
    <llvm/Support/Path.h> <llvm/Support/Process.h> <llvm/Support/Regex.h>
    <llvm/Support/raw_ostream.h>)

loopwright_header_set(standard ${STANDARD_HEADERS})
loopwright_header_set(isl ${STANDARD_HEADERS} <isl/cpp.h>)
loopwright_header_set(llvm ${STANDARD_HEADERS} <isl/cpp.h> ${LLVM_HEADERS})
loopwright_header_set(clang ${STANDARD_HEADERS} ${LLVM_HEADERS}
  <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/DeclTemplate.h> <clang/AST/ExprCXX.h>
  <clang/AST/StmtCXX.h> <clang/AST/StmtOpenMP.h> <clang/Analysis/CFG.h>
  <clang/Basic/SourceManager.h> <clang/Lex/Lexer.h> <clang/Lex/Preprocessor.h>
  <clang/Tooling/Tooling.h>)
