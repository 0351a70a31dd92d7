// Other programs: compilers, what they build, and the places where they work.
#pragma once

#include <chrono>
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

inline double secondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace lw
