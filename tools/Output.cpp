#include "tools/Output.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

namespace lw {

namespace fs = llvm::sys::fs;

void writeOutput(const std::string &path, const std::string &text) {
  auto failure = [&](const std::string &why) {
    return UsageError("cannot write '" + path + "': " + why);
  };
  llvm::SmallString<256> target(path);
  fs::file_status old;
  bool exists = path != "-" && !fs::status(path, old);
  if (path == "-" || (exists && !fs::is_regular_file(old))) {
    std::error_code problem;
    llvm::raw_fd_ostream out(path, problem);
    if (!problem) {
      (out << text).flush();
      problem = out.error();
      out.clear_error();
    }
    if (problem)
      throw failure(problem.message());
    return;
  }
  if (std::error_code problem = exists ? fs::real_path(path, target) : std::error_code())
    throw failure(problem.message());
  llvm::Error problem = llvm::writeToOutput(target, [&](llvm::raw_ostream &out) {
    auto &stream = static_cast<llvm::raw_fd_ostream &>(out);
    (stream << text).flush();
    std::error_code code = stream.error();
    stream.clear_error();
    return llvm::errorCodeToError(code);
  });
  if (problem)
    throw failure(llvm::errorToErrorCode(std::move(problem)).message());
  if (exists && fs::setPermissions(target, old.permissions()))
    llvm::errs() << "loopwright: warning: '" << path << "' lost its permissions\n";
}

std::string unifiedDiff(const SourceFile &file, const std::string &rewritten) {
  llvm::ErrorOr<std::string> diff = llvm::sys::findProgramByName("diff");
  llvm::SmallString<128> changed, result;
  if (!diff || fs::createTemporaryFile("loopwright", "c", changed) ||
      fs::createTemporaryFile("loopwright", "diff", result))
    throw UsageError("--diff needs the 'diff' program and a temporary directory");
  llvm::FileRemover removeChanged(changed), removeResult(result);
  writeOutput(changed.str().str(), rewritten);
  int status = llvm::sys::ExecuteAndWait(
      *diff, {"diff", "-u", "--label", file.path, "--label", file.path, "--", file.path, changed},
      std::nullopt, {std::nullopt, llvm::StringRef(result), std::nullopt});
  auto text = llvm::MemoryBuffer::getFile(result);
  if ((status != 0 && status != 1) || !text)
    throw UsageError("'diff' failed");
  return (*text)->getBuffer().str();
}

} // namespace lw
