#include "tools/survey/SurveyStep.h"
#include "ir/ExprPrinter.h"
#include "tools/Installation.h"
#include "tools/Output.h"
#include "tools/Process.h"
#include "tools/Project.h"
#include "tools/launch/CompilerCommand.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>

#include <filesystem>
#include <sys/file.h>

namespace lw {
namespace {

namespace fs = std::filesystem;

constexpr const char *StepVariable = "LOOPWRIGHT_SURVEY_STEP",
                     *FolderVariable = "LOOPWRIGHT_SURVEY_FOLDER",
                     *ProfileVariable = "LOOPWRIGHT_SURVEY_PROFILE",
                     *ShimVariable = "LOOPWRIGHT_SURVEY_SHIM";

std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

void writeScript(const std::string &path, const std::string &command) {
  writeOutput(path, "#!/bin/sh\n" + command + " \"$@\"\n");
  fs::permissions(path, fs::perms::owner_all);
}

} // namespace

std::vector<std::string> SurveyLink::environment() const {
  std::string path = variable("PATH");
  makeDirectory(shimFolder());
  std::error_code problem;
  for (llvm::StringRef each : llvm::split(path, ':'))
    for (const fs::directory_entry &entry : fs::directory_iterator(each.str(), problem)) {
      std::string name = entry.path().filename(), shim = shimFolder() + "/" + name;
      if (isGccOrClang(name))
        writeScript(shim, joined({ShimVariable, "=1 exec ", shellWord(toolPath()), " launch ",
                                  shellWord(name)},
                                 ""));
      // These would remember a shim as the compiler.
      else if (name == "cmake" || name == "meson")
        writeScript(shim, joined({"PATH=", shellWord(path), " exec ", name}, ""));
    }
  auto set = [](const char *name, const std::string &value) { return name + ("=" + value); };
  return {set(StepVariable, std::to_string(int(step))), set(FolderVariable, folder),
          set(ProfileVariable, profile), set("PATH", shimFolder() + ":" + path),
          set("CCACHE_DISABLE", "1")};
}

void SurveyLink::noteProducts(const std::vector<std::string> &paths) const {
  if (step == SurveyStep::None)
    return;
  for (const std::string &path : paths)
    if (path.find('\n') == std::string::npos && !isSourceFile(path))
      appendLine(folder + "/products", fs::absolute(path));
  if (!isShimmed)
    appendLine(folder + "/named", "");
}

void SurveyLink::removeProducts() const {
  std::error_code ignored;
  for (const std::string &path : linesIn(folder + "/products"))
    if (fs::is_regular_file(fs::symlink_status(path, ignored)))
      fs::remove(path, ignored);
  fs::remove(folder + "/products", ignored);
}

bool SurveyLink::namesLauncher() const {
  return llvm::sys::fs::exists(folder + "/named");
}

SurveyLink joinSurvey() {
  SurveyLink link{.folder = variable(FolderVariable),
                  .profile = variable(ProfileVariable),
                  .isShimmed = !variable(ShimVariable).empty()};
  if (link.folder.empty())
    return {};
  link.step = SurveyStep(std::atoi(variable(StepVariable).c_str()));
  std::string path = variable("PATH");
  llvm::SmallVector<llvm::StringRef> folders;
  llvm::StringRef(path).split(folders, ':');
  llvm::erase(folders, link.shimFolder());
  setenv("PATH", llvm::join(folders, ":").c_str(), 1);
  return link;
}

size_t appendLine(const std::string &path, const std::string &line) {
  int descriptor = -1;
  if (std::error_code problem = llvm::sys::fs::openFileForWrite(
          path, descriptor, llvm::sys::fs::CD_OpenAlways, llvm::sys::fs::OF_Append))
    throw UsageError("cannot write '" + path + "': " + problem.message());
  llvm::raw_fd_ostream out(descriptor, true);
  flock(descriptor, LOCK_EX);
  size_t before = std::ranges::count(readFile(path), '\n');
  out << line << "\n";
  return before;
}

std::vector<std::string> linesIn(const std::string &path) {
  std::string text = llvm::sys::fs::exists(path) ? readFile(path) : "";
  auto pieces = llvm::split(text, '\n');
  std::vector<std::string> lines(pieces.begin(), pieces.end());
  std::erase(lines, "");
  return lines;
}

} // namespace lw
