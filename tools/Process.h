// Other programs: compilers, what they build, and the places where they work.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace lw {

struct Command {
  std::vector<std::string> words;
  /// By default this process's own.
  std::string directory;
  /// As NAME=VALUE, on top of this process's.
  std::vector<std::string> environment;
  /// 0 for no limit.
  unsigned seconds = 0;
};

/// Has the shell run the user's `line` with more words after it, which stay as they are.
Command shellCommand(const std::string &line, const std::vector<std::string> &words,
                     unsigned seconds);

struct Ended {
  enum How { Exited, Killed, TimedOut, NotStarted } how = Exited;
  int status = 0;
  std::string output, errors;
  double seconds = 0;

  bool succeeded() const { return how == Exited && status == 0; }
  /// Such as "exited with status 1".
  std::string summary;
};

/// With no standard input. Threads may call it at once.
Ended execute(const Command &command);

/// Runs a program on this process's own streams, except that with `errors` its standard error goes
/// there. Gives the status as a shell would.
int runInPlace(const std::vector<std::string> &words, std::string *errors = nullptr);
/// Gives what `work` returns, which runs in a child of this process with no standard error. Nothing
/// if that dies. A UsageError is thrown again here. No other thread may be at work.
std::optional<std::string> inChildProcess(const std::function<std::string()> &work);
/// Has the program take this process's place. Throws UsageError if it cannot.
[[noreturn]] void becomeProgram(const std::vector<std::string> &words);

/// A temporary directory, which goes with all that is in it.
class Scratch {
public:
  Scratch();
  Scratch(const Scratch &) = delete;
  ~Scratch();

  const std::string &directory() const { return root; }
  std::string path(const std::string &name) const { return root + "/" + name; }
  /// Returns the file's path.
  std::string write(const std::string &name, const std::string &text) const;

private:
  std::string root;
};

/// Both throw UsageError if they cannot.
std::string readFile(const std::string &path);
void makeDirectory(const std::string &path);
/// Absolute, and without links as far as it exists.
std::string realPath(const std::string &path);
/// A real path as people want to see it: from the working directory, unless that is far away.
std::string shownPath(const std::string &path);
/// The nearest folder, from `start` upwards, that holds a file of that name; empty if none does.
/// `missing` gets the paths that were tried in vain.
std::string folderAbove(const std::string &start, const std::string &name,
                        const std::function<void(const std::string &)> &missing = {});

inline double secondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace lw
