#include "tools/Files.h"
#include "ir/Finding.h"
#include "tools/Process.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>

#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <linux/limits.h>
#include <map>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace lw {
namespace {

namespace fs = std::filesystem;

/// As many as Linux follows.
constexpr int MaxLinks = 40;

[[noreturn]] void refuse(const std::string &path, const std::string &why) {
  throw UsageError("cannot write " + (path == "-" ? "to standard output" : "'" + path + "'") +
                   ": " + why);
}

/// `result` is a system call's.
void require(long result, const std::string &path, const std::string &step = "") {
  if (result < 0)
    refuse(path, step + std::strerror(errno));
}

/// Where a file is or would be made, past all symbolic links.
fs::path resolved(const std::string &path) {
  std::error_code problem;
  fs::path place = fs::absolute(path, problem);
  for (int links = 0; links < MaxLinks && fs::is_symlink(place, problem); ++links)
    place = place.parent_path() / fs::read_symlink(place, problem);
  fs::path folder = fs::canonical(place.parent_path(), problem);
  return problem ? place : folder / place.filename();
}

void writeAll(llvm::raw_fd_ostream &out, const std::string &path, const std::string &text) {
  (out << text).flush();
  std::error_code problem = out.error();
  out.clear_error();
  if (problem)
    refuse(path, problem.message());
}

/// Access control lists and security labels are among them.
std::map<std::string, std::string> attributesOf(const std::string &file, const std::string &path) {
  std::map<std::string, std::string> attributes;
  std::string names(XATTR_LIST_MAX, '\0'), value(XATTR_SIZE_MAX, '\0');
  ssize_t size = listxattr(file.c_str(), names.data(), names.size());
  if (size < 0 && errno == ENOTSUP)
    return attributes;
  require(size, path, "its attributes cannot be listed: ");
  for (const char *name = names.data(); name < names.data() + size; name += std::strlen(name) + 1) {
    ssize_t length = getxattr(file.c_str(), name, value.data(), value.size());
    require(length, path, "its attributes cannot be read: ");
    attributes[name] = value.substr(0, length);
  }
  return attributes;
}

/// A new file beside the one at `path`. It takes that one's place on `commit`, or else goes.
class Replacement {
public:
  Replacement(const std::string &path, mode_t mode)
      : path(path), target(resolved(path)),
        name(target.parent_path() /
             (".loopwright-" + llvm::utohexstr(llvm::sys::Process::GetRandomNumber()))),
        descriptor(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) {
    require(descriptor, path);
    llvm::sys::RemoveFileOnSignal(name);
  }
  Replacement(const Replacement &) = delete;
  ~Replacement() {
    close(descriptor);
    unlink(name.c_str());
    llvm::sys::DontRemoveFileOnSignal(name);
  }

  void write(const std::string &text) {
    llvm::raw_fd_ostream out(descriptor, false);
    writeAll(out, path, text);
  }

  /// Some file systems tell of a full disk only now.
  void flushToDisk() { require(fsync(descriptor), path); }

  void copyOwner(const struct stat &old) {
    require(fchown(descriptor, old.st_uid, old.st_gid), path, "it would lose its owner or group: ");
  }

  /// The new file may have been given some by its directory.
  void copyAttributes() {
    auto wanted = attributesOf(target, path), given = attributesOf(name, path);
    for (const auto &[key, value] : given)
      if (!wanted.contains(key))
        require(fremovexattr(descriptor, key.c_str()), path, "it would gain '" + key + "': ");
    for (const auto &[key, value] : wanted)
      if (!given.contains(key) || given[key] != value)
        require(fsetxattr(descriptor, key.c_str(), value.data(), value.size(), 0), path,
                "it would lose '" + key + "': ");
  }

  void copyMode(const struct stat &old) {
    require(fchmod(descriptor, old.st_mode & ALLPERMS), path, "it would lose its mode: ");
  }

  void commit() { require(rename(name.c_str(), target.c_str()), path); }

private:
  std::string path;
  fs::path target;
  std::string name;
  int descriptor;
};

/// Renaming over a file needs no permission on it, and root has them all.
void requireWritable(const std::string &path, const struct stat &file) {
  if (!(file.st_mode & S_IWUSR))
    refuse(path, "it is read-only");
  require(access(path.c_str(), W_OK), path);
}

bool isStandardOutput(const struct stat &file) {
  struct stat out = {};
  return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file.st_dev && out.st_ino == file.st_ino;
}

} // namespace

void writeOutput(const std::string &path, const std::string &text) {
  struct stat old = {};
  bool exists = path != "-" && stat(path.c_str(), &old) == 0;
  // /dev/stdout may lead to a log that is being appended to.
  if (path == "-" || (exists && isStandardOutput(old)))
    return writeAll(llvm::outs(), path, text);
  if (!exists && errno != ENOENT)
    require(-1, path);
  if (exists && !S_ISREG(old.st_mode)) {
    std::error_code problem;
    llvm::raw_fd_ostream device(path, problem);
    if (problem)
      refuse(path, problem.message());
    return writeAll(device, path, text);
  }
  if (exists)
    requireWritable(path, old);
  Replacement file(path, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE);
  file.write(text);
  if (exists) {
    file.copyMode(old);
    file.flushToDisk();
  }
  file.commit();
}

void replaceSource(const std::string &path, const std::string &oldText,
                   const std::string &newText) {
  struct stat old = {};
  require(stat(path.c_str(), &old), path);
  if (!S_ISREG(old.st_mode))
    refuse(path, "it is not a regular file");
  requireWritable(path, old);
  if (old.st_nlink > 1)
    refuse(path, "it has other hard links, which would keep the old text");
  Replacement file(path, S_IRUSR | S_IWUSR);
  file.write(newText);
  // A change of owner clears parts of the other two.
  file.copyOwner(old);
  file.copyAttributes();
  file.copyMode(old);
  file.flushToDisk();
  if (readFile(path) != oldText)
    refuse(path, "it has changed since it was read");
  file.commit();
}

bool isSameFile(const std::string &first, const std::string &second) {
  if (first == "-" || second == "-")
    return first == second;
  if (!llvm::sys::fs::exists(first))
    return resolved(first) == resolved(second);
  return llvm::sys::fs::is_regular_file(first) && llvm::sys::fs::equivalent(first, second);
}

void requireNoInput(const std::string &option, const std::string &path, const InputLog &inputs) {
  if (path != "-" && inputs.contains(path))
    throw UsageError(option + " would replace '" + path + "', which is an input");
}

} // namespace lw
