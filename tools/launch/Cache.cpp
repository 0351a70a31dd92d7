#include "tools/launch/Cache.h"
#include "tools/Files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <filesystem>
#include <unistd.h>

namespace lw {
namespace {

namespace fs = std::filesystem;
using Clock = fs::file_time_type::clock;
using llvm::StringRef;

/// What has not been used for so long goes, and that is looked for so often.
constexpr std::chrono::hours Lifetime(14 * 24), SweepInterval(24);

/// Each part follows its length.
std::string packed(const Words &parts) {
  std::string text;
  for (const std::string &part : parts)
    text.append(std::to_string(part.size())).append(":").append(part);
  return text;
}

Words unpacked(StringRef text) {
  Words parts;
  for (size_t length = 0; !text.consumeInteger(10, length) && text.consume_front(":");
       text = text.substr(length))
    parts.emplace_back(text.take_front(length));
  return parts;
}

void touch(const std::string &path) {
  std::error_code ignored;
  fs::last_write_time(path, Clock::now(), ignored);
}

std::string chosenFolder() {
  if (const char *chosen = std::getenv("LOOPWRIGHT_CACHE"); chosen && *chosen)
    return chosen == StringRef("off") ? "" : realPath(chosen) + "/launch";
  llvm::SmallString<128> caches;
  return llvm::sys::path::cache_directory(caches) ? realPath(caches.c_str()) + "/loopwright/launch"
                                                  : "";
}

Words toParts(const PreparedSource &source) {
  Words parts{packed(source.otherInputs), source.remarks, source.failure};
  for (const Copy &copy : source.copies)
    append(parts, {copy.name, copy.original, copy.text});
  return parts;
}

PreparedSource fromParts(const Words &parts) {
  PreparedSource source{{}, unpacked(parts.at(0)), parts.at(1), parts.at(2)};
  for (size_t at = 3; at + 2 < parts.size(); at += 3)
    source.copies.push_back({parts[at], parts[at + 1], parts[at + 2]});
  return source;
}

} // namespace

std::string digestOf(const Words &parts) {
  return digestOfText(packed(parts));
}

std::string versionOf(const std::string &program) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(program, status))
    return "";
  return digestOf({realPath(program), std::to_string(status.getSize()),
                   std::to_string(status.getLastModificationTime().time_since_epoch().count())});
}

Cache::Cache(bool keeps) : root(keeps ? chosenFolder() : "") {
  llvm::sys::fs::file_status status;
  // What is in it becomes code, so it must be this user's. The compiler's flags cannot hold a '='.
  if (root.empty() || root.find('=') != std::string::npos ||
      llvm::sys::fs::create_directories(root, true, llvm::sys::fs::owner_all) ||
      llvm::sys::fs::status(root, status) || status.getUser() != geteuid() ||
      ::access(root.c_str(), W_OK) != 0)
    root = scratch.emplace().directory();
}

std::optional<Words> Cache::load(const std::string &key) const {
  std::string path = root + "/" + key;
  auto contents = llvm::MemoryBuffer::getFile(path, false, false, true);
  Words entry = contents ? unpacked((*contents)->getBuffer()) : Words();
  if (entry.size() != 2 || digestOf({key, entry[0]}) != entry[1])
    return std::nullopt;
  touch(path);
  return unpacked(entry[0]);
}

void Cache::store(const std::string &key, const Words &parts) const {
  if (scratch)
    return;
  std::string text = packed(parts);
  try {
    writeOutput(root + "/" + key, packed({text, digestOf({key, text})}));
    dropUnused();
  } catch (const UsageError &) { // NOLINT(bugprone-empty-catch): it only costs time.
  }
}

PreparedSource Cache::prepared(const std::string &key,
                               const std::function<PreparedSource(InputLog &)> &prepare) const {
  if (std::optional<Words> entry = load(key)) {
    Words states = unpacked(entry->at(0));
    bool isCurrent = true;
    for (size_t at = 0; isCurrent && at + 1 < states.size(); at += 2)
      isCurrent = stateOf(states[at]) == states[at + 1];
    if (isCurrent)
      return fromParts(unpacked(entry->at(1)));
  }
  std::optional<std::string> made = inChildProcess([&] {
    InputLog inputs(true);
    Words parts = toParts(prepare(inputs)), states;
    for (auto &[path, state] : inputs.states())
      append(states, {path, state});
    return packed({packed(states), packed(parts)});
  });
  if (!made)
    return {.failure = "Loopwright crashed on it, which 'loopwright optimize' may show"};
  Words entry = unpacked(*made);
  store(key, entry);
  return fromParts(unpacked(entry.at(1)));
}

std::string Cache::folderWith(const std::vector<Copy> &copies) const {
  std::string folder = root + "/" + digestOf(toParts({copies}));
  makeDirectory(folder);
  touch(folder);
  for (const Copy &copy : copies)
    if (std::string path = folder + "/" + copy.name; stateOf(path) != digestOfText(copy.text))
      writeOutput(path, copy.text);
  return folder;
}

void Cache::dropUnused() const {
  std::error_code problem;
  auto isOlder = [&](const fs::path &path, Clock::duration age) {
    return fs::last_write_time(path, problem) < Clock::now() - age;
  };
  if (!isOlder(root + "/swept", SweepInterval))
    return;
  writeOutput(root + "/swept", "");
  for (fs::directory_iterator at(root, problem), end; at != end; at.increment(problem))
    if (at->path().filename().string().size() == digestOfText("").size() &&
        isOlder(at->path(), Lifetime))
      fs::remove_all(at->path(), problem);
}

} // namespace lw
