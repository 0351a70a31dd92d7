// Finds the file of a project that defines a function.
#pragma once

#include "analyzer/frontend/Frontend.h"

namespace lw {

/// Its answers are guesses from the files' text. Nothing is read before the first question.
class Project {
public:
  /// `caller` is the file that asks, with the flags for files that the database does not list.
  /// `named` files are tried first, and then those of the database. Without one, `searches` has the
  /// folders near the caller tried.
  Project(ParseRequest caller, std::vector<std::string> named, bool searches);

  std::optional<ParseRequest> definerOf(const std::string &function);

private:
  struct Source {
    std::string path;
    bool isInDatabase = false;
    std::optional<std::string> text;
  };
  void listSources();
  void add(const std::string &path, bool isInDatabase);
  void addFolder(const std::string &folder, int depth);

  ParseRequest caller;
  std::vector<std::string> named;
  bool searches, isListed = false;
  std::string database;
  std::vector<Source> sources;
  std::set<std::string> seen;
  size_t entriesSeen = 0;
};

/// By its name.
bool isSourceFile(const std::string &path);

} // namespace lw
