#include "analyzer/frontend/CompileDatabase.h"

#include <clang/Driver/Options.h>
#include <clang/Driver/Types.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <unistd.h>

using namespace clang;

namespace lw {
namespace {

using tooling::CompilationDatabase;
using Database = std::unique_ptr<CompilationDatabase>;

class LoggedDisk : public llvm::vfs::ProxyFileSystem {
public:
  explicit LoggedDisk(InputLog *log)
      : ProxyFileSystem(llvm::vfs::createPhysicalFileSystem()), log(log) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const Twine &path) override {
    auto file = ProxyFileSystem::openFileForRead(path);
    note(path, file ? &InputLog::add : &InputLog::addMissing);
    return file;
  }

  llvm::ErrorOr<llvm::vfs::Status> status(const Twine &path) override {
    auto found = ProxyFileSystem::status(path);
    if (!found)
      note(path, &InputLog::addMissing);
    return found;
  }

private:
  void note(const Twine &path, void (InputLog::*add)(const std::string &)) {
    if (SmallString<256> absolute(path.str()); log && !makeAbsolute(absolute))
      (log->*add)(absolute.str().str());
  }
  InputLog *log;
};

bool namesCompiler(StringRef word) {
  static const llvm::Regex compiler(
      "^[^.]*(cc|[+][+]|cxx|clang|icp?x)(-.*)?$|-(gcc|g[+][+]|clang)");
  StringRef name = llvm::sys::path::filename(word);
  return compiler.match(name) && !word.contains('=') && name != "icecc" && name != "distcc" &&
         name != "gomacc";
}

/// The flags that do what an assignment such as CPATH=here:there does.
std::vector<std::string> flagsForVariable(StringRef assignment, bool isCxx) {
  auto [name, folders] = assignment.split('=');
  std::vector<std::string> flags;
  if (!folders.empty() &&
      (name == "CPATH" || name == (isCxx ? "CPLUS_INCLUDE_PATH" : "C_INCLUDE_PATH")))
    for (StringRef folder : llvm::split(folders, ':'))
      flags.insert(flags.end(),
                   {name == "CPATH" ? "-I" : "-isystem", folder.empty() ? "." : folder.str()});
  return flags;
}

/// Takes away what stands before the compiler, such as `icecc` or `env LANG=C nice -n 5`.
void dropLaunchers(tooling::CompileCommand &command) {
  std::vector<std::string> &words = command.CommandLine;
  if (words.empty() || namesCompiler(words.front()))
    return;
  size_t compiler = 0;
  for (const llvm::opt::Arg *word : parseFlags(words))
    if (!compiler && word->getOption().matches(driver::options::OPT_INPUT) &&
        namesCompiler(word->getValue()))
      compiler = 1 + word->getIndex();
  bool isCxx = StringRef(words[compiler]).contains("++") || !command.Filename.ends_with(".c");
  std::vector<std::string> own(words.begin() + compiler, words.end());
  for (const std::string &word : llvm::ArrayRef(words).take_front(compiler))
    llvm::append_range(own, flagsForVariable(word, isCxx));
  words = own;
}

class WithoutLaunchers : public CompilationDatabase {
public:
  explicit WithoutLaunchers(Database base) : base(std::move(base)) {}

  std::vector<std::string> getAllFiles() const override { return base->getAllFiles(); }

  std::vector<tooling::CompileCommand> getCompileCommands(StringRef path) const override {
    std::vector<tooling::CompileCommand> commands = base->getCompileCommands(path);
    std::ranges::for_each(commands, dropLaunchers);
    return commands;
  }

private:
  Database base;
};

/// Null if the directory has none. Clang's own loader would pass over a broken one in silence.
Database databaseIn(const std::string &directory, InputLog *log) {
  std::string json = directory + "/compile_commands.json", problem;
  std::string path = llvm::sys::fs::exists(json) ? json : directory + "/compile_flags.txt";
  if (!llvm::sys::fs::exists(path))
    return nullptr;
  if (log)
    log->add(path);
  Database database;
  if (path == json)
    database = tooling::JSONCompilationDatabase::loadFromFile(path, problem,
                                                              tooling::JSONCommandLineSyntax::Gnu);
  else
    database = tooling::FixedCompilationDatabase::loadFromFile(path, problem);
  if (!database)
    throw UsageError("cannot use '" + path + "': " + problem);
  return tooling::inferMissingCompileCommands(tooling::expandResponseFiles(
      std::make_unique<WithoutLaunchers>(std::move(database)), loggedDisk(log)));
}

Database namedDatabase(const std::string &directory, InputLog *log) {
  Database database = databaseIn(tooling::getAbsolutePath(directory), log);
  if (!database)
    throw UsageError("no usable compile_commands.json in '" + directory + "'");
  return database;
}

Database databaseAbove(StringRef path, InputLog *log) {
  while (!(path = llvm::sys::path::parent_path(path)).empty())
    if (Database database = databaseIn(path.str(), log))
      return database;
  return nullptr;
}

/// Throws UsageError for an empty command, a missing directory or an unreadable response file.
/// Clang would abort on such a directory, and silently go on without the file's flags.
void requireComplete(const tooling::CompileCommand &command, const std::string &path) {
  std::string subject = "the command that compiles '" + path + "' ";
  if (command.CommandLine.empty())
    throw UsageError(subject + "is empty");
  if (::access((command.Directory + "/.").c_str(), X_OK) != 0)
    throw UsageError(subject + "runs in the directory '" + command.Directory +
                     "', which is gone or closed; make compile_commands.json anew");
  for (const llvm::opt::Arg *word : parseFlags(command.CommandLine))
    if (word->getOption().matches(driver::options::OPT_INPUT) && word->getValue()[0] == '@')
      throw UsageError(subject + "has the response file '" + (word->getValue() + 1) +
                       "', which cannot be read");
}

} // namespace

IntrusiveRefCntPtr<llvm::vfs::FileSystem> loggedDisk(InputLog *log) {
  return llvm::makeIntrusiveRefCnt<LoggedDisk>(log);
}

llvm::opt::InputArgList parseFlags(const std::vector<std::string> &arguments) {
  std::vector<const char *> words;
  for (const std::string &argument : llvm::drop_begin(arguments))
    words.push_back(argument.c_str());
  unsigned missingAt = 0, missingCount = 0;
  return driver::getDriverOptTable().ParseArgs(words, missingAt, missingCount,
                                               llvm::opt::Visibility(driver::options::ClangOption));
}

CompileCommand findCommand(const ParseRequest &request) {
  CompileCommand found;
  const std::string &absolutePath = found.absolutePath = tooling::getAbsolutePath(request.path);
  Database database;
  if (!request.flags)
    database = request.databaseDirectory.empty()
                   ? databaseAbove(absolutePath, request.inputs)
                   : namedDatabase(request.databaseDirectory, request.inputs);
  if (!database || database->getCompileCommands(absolutePath).empty()) {
    found.isGuess = !request.flags;
    database =
        tooling::expandResponseFiles(std::make_unique<tooling::FixedCompilationDatabase>(
                                         ".", request.flags.value_or(std::vector<std::string>())),
                                     loggedDisk(request.inputs));
  }
  found.command = database->getCompileCommands(absolutePath).front();
  if (!request.compiler.empty())
    found.command.CommandLine.front() = request.compiler;
  requireComplete(found.command, request.path);
  return found;
}

std::vector<std::string> filesInDatabase(const std::string &directory) {
  std::vector<std::string> files = namedDatabase(directory, nullptr)->getAllFiles();
  std::erase_if(files, [](StringRef path) {
    auto type = driver::types::lookupTypeForExtension(llvm::sys::path::extension(path).substr(1));
    return type != driver::types::TY_C && type != driver::types::TY_CXX;
  });
  if (files.empty())
    throw UsageError("the compile_commands.json in '" + directory + "' lists no C or C++ file");
  std::ranges::sort(files);
  return files;
}

} // namespace lw
