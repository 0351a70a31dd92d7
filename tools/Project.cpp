#include "tools/Project.h"
#include "tools/Files.h"
#include "tools/Process.h"

#include <clang/Basic/CharInfo.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>

namespace lw {
namespace {

namespace fs = std::filesystem;

/// The nearest sources that are searched, and the entries of folders that are looked at to find
/// them.
constexpr size_t MaxSources = 1000, MaxEntries = 5000;
constexpr int MaxDepth = 3;

/// Whether the text has the name, a list in parentheses, and then a brace.
bool seemsToDefine(llvm::StringRef text, const std::string &name) {
  auto isInName = [](char c) { return clang::isAsciiIdentifierContinue(c); };
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    llvm::StringRef rest = text.substr(at + name.size()).ltrim();
    if ((at > 0 && isInName(text[at - 1])) || !rest.consume_front("("))
      continue;
    for (int depth = 1; depth > 0 && !rest.empty(); rest = rest.drop_front())
      depth += (rest.front() == '(') - (rest.front() == ')');
    if (rest.drop_while([&](char c) { return isInName(c) || clang::isWhitespace(c); })
            .starts_with("{"))
      return true;
  }
  return false;
}

bool isC(const std::string &path) {
  return path.ends_with(".c");
}

} // namespace

bool isSourceFile(const std::string &path) {
  return llvm::is_contained({".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP"},
                            fs::path(path).extension().string());
}

Project::Project(ParseRequest caller, std::vector<std::string> named, bool searches)
    : caller(std::move(caller)), named(std::move(named)), searches(searches) {}

void Project::add(const std::string &path, bool isInDatabase) {
  if (sources.size() < MaxSources && isSourceFile(path) && isC(path) == isC(caller.path) &&
      seen.insert(realPath(path)).second)
    sources.push_back({path, isInDatabase});
}

void Project::addFolder(const std::string &folder, int depth) {
  std::set<fs::path> entries;
  std::error_code problem;
  for (fs::directory_iterator at(folder, problem), end;
       !problem && at != end && entriesSeen < MaxEntries; at.increment(problem), ++entriesSeen)
    if (!at->path().filename().string().starts_with('.'))
      entries.insert(at->path());
  for (const fs::path &entry : entries)
    if (isSourceFile(entry) && fs::is_regular_file(entry, problem))
      add(entry, false);
  for (const fs::path &entry : entries)
    if (depth > 0 && fs::is_directory(fs::symlink_status(entry, problem)))
      addFolder(entry, depth - 1);
}

void Project::listSources() {
  seen.insert(realPath(caller.path));
  std::string home = fs::path(realPath(caller.path)).parent_path();
  for (const std::string &path : named)
    add(path, !caller.flags);
  database = caller.databaseDirectory;
  if (database.empty() && (searches || !caller.flags))
    database = folderAbove(searches ? "." : home, "compile_commands.json");
  std::vector<std::string> listed =
      database.empty() ? std::vector<std::string>() : filesInDatabase(database);
  // One that lies above the project may be another's.
  if (llvm::any_of(listed, [&](auto &path) { return isSameFile(path, caller.path); })) {
    std::ranges::stable_partition(listed, [&](auto &path) { return path.starts_with(home); });
    for (const std::string &path : listed)
      add(path, true);
  } else if (searches) {
    addFolder(home, 0);
    for (const std::string &flag : *caller.flags)
      if (flag.starts_with("-I"))
        addFolder(flag.substr(2), 0);
    addFolder(".", MaxDepth);
    addFolder(home, MaxDepth);
  }
}

std::optional<ParseRequest> Project::definerOf(const std::string &function) {
  if (!std::exchange(isListed, true))
    listSources();
  for (Source &source : sources) {
    if (!source.text) {
      auto contents = llvm::MemoryBuffer::getFile(source.path);
      source.text = contents ? (*contents)->getBuffer().str() : "";
    }
    if (!seemsToDefine(*source.text, function))
      continue;
    ParseRequest request = caller;
    request.path = source.path;
    if (source.isInDatabase) {
      request.flags.reset();
      request.compiler.clear();
      request.databaseDirectory = database;
    }
    return request;
  }
  return std::nullopt;
}

} // namespace lw
