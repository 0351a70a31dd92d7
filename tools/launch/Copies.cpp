#include "tools/launch/Copies.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include <filesystem>

namespace lw {
namespace {

using llvm::StringRef;

constexpr StringRef ByteOrderMark = "\xEF\xBB\xBF";

/// With its slash; empty for a bare name.
std::string folderOf(const std::string &path) {
  return path.substr(0, path.rfind('/') + 1);
}

std::string lineDirective(size_t line, const std::string &name) {
  return "#line " + std::to_string(line) + " " + lw::quoted(name) + "\n";
}

class Copier {
public:
  Copier(const SourceFile &main, const UnitEdits &edits, bool isClang)
      : files(main.userFiles), edits(edits), isClang(isClang), names(files.size()) {
    findNames(0, main.path);
    for (auto &[index, own] : edits)
      markWithIncluders(index);
  }

  std::vector<Copy> run() {
    copies.resize(1);
    for (size_t index : copied) {
      Copy copy{copyName(index), names[index], textOf(index)};
      (index == 0 ? copies.front() : copies.emplace_back()) = copy;
    }
    return copies;
  }

private:
  /// The name under which the compiler would find the file beside its includer; nothing if it would
  /// look further.
  std::optional<std::string> beside(size_t includer, const UserFile::Include &include) const {
    std::string folder = folderOf(names[includer]);
    std::string name = (folder.empty() && isClang ? "./" : folder) + include.written;
    if (!include.isQuoted || include.written.starts_with('/') ||
        !llvm::sys::fs::is_regular_file(name))
      return std::nullopt;
    return name;
  }

  void findNames(size_t index, const std::string &name) {
    names[index] = name;
    for (const UserFile::Include &include : files[index].includes)
      if (include.target && names[*include.target].empty())
        findNames(
            *include.target,
            beside(index, include)
                .value_or((std::filesystem::path(include.folder) / include.written).string()));
  }

  void markWithIncluders(size_t index) {
    if (!copied.insert(index).second)
      return;
    for (size_t at = 0; at < files.size(); ++at)
      if (std::ranges::count(files[at].includes, index, &UserFile::Include::target))
        markWithIncluders(at);
  }

  std::string copyName(size_t index) const {
    return index == 0 ? names[0].substr(folderOf(names[0]).size())
                      : "lw_header" + std::to_string(index) + ".h";
  }

  /// What puts the text from `offset` on back at its line and column.
  std::string resume(size_t index, size_t offset) const {
    StringRef before = StringRef(files[index].text).take_front(offset);
    StringRef start = before.substr(before.rfind('\n') + 1);
    start.consume_front(ByteOrderMark);
    std::string text = lineDirective(1 + before.count('\n'), names[index]);
    for (char c : start)
      text += c == '\t' ? c : ' ';
    return text;
  }

  /// Each statement is put down to the line of its loop, for debuggers and profilers.
  std::string includeNewCode(const std::string &code, size_t line, size_t index) {
    if (StringRef(code).trim().empty())
      return "";
    std::string place = lineDirective(line, names[index]),
                text = "#pragma GCC system_header\n" + place;
    for (StringRef each : llvm::split(code, '\n')) {
      text.append(each).append("\n");
      if (each = each.rtrim(); !each.empty() && StringRef(";{}").contains(each.back()))
        text += "#line " + std::to_string(line) + "\n";
    }
    copies.push_back({"lw_code" + std::to_string(copies.size()) + ".h", "", text});
    return "#include \"" + copies.back().name + "\"\n";
  }

  std::string replacement(const Edit &edit, size_t index) {
    StringRef original = files[index].text;
    size_t line = edit.line ? edit.line : 1 + original.take_front(edit.begin).count('\n');
    std::string text = "\n", code;
    for (StringRef each : llvm::split(edit.text, '\n')) {
      std::optional<Span> kept = originalIn(each);
      if (!kept) {
        code.append(each).append("\n");
        continue;
      }
      text += includeNewCode(std::exchange(code, ""), line, index);
      text += resume(index, kept->begin) + original.slice(kept->begin, kept->end).str() + "\n";
    }
    return text + includeNewCode(code, line, index) + resume(index, edit.end);
  }

  std::optional<std::string> redirected(size_t index, const UserFile::Include &include) const {
    if (include.target && copied.contains(*include.target))
      return copyName(*include.target);
    std::optional<std::string> name = beside(index, include);
    // The compiler may take a branch that Clang skipped.
    for (size_t other : name && !include.target ? copied : std::set<size_t>())
      if (llvm::sys::fs::equivalent(*name, files[other].path))
        return copyName(other);
    if (name && !name->starts_with('/'))
      name = pathMarker() + *name;
    if (name && name->find_first_of("\"\n") != std::string::npos)
      throw UsageError("no #include can name '" + *name + "'");
    return name;
  }

  std::string textOf(size_t index) {
    std::vector<Edit> all;
    unsigned start =
        StringRef(files[index].text).starts_with(ByteOrderMark) ? ByteOrderMark.size() : 0;
    all.push_back({0, start});
    if (auto own = edits.find(index); own != edits.end())
      for (const Edit &edit : own->second)
        all.push_back(
            {std::max(edit.begin, start), std::max(edit.end, start), replacement(edit, index)});
    for (const UserFile::Include &include : files[index].includes)
      if (std::optional<std::string> name = redirected(index, include))
        all.push_back({include.where.begin, include.where.end, '"' + *name + '"'});
    return lineDirective(1, names[index]) + applyEdits(files[index].text, all);
  }

  const std::vector<UserFile> &files;
  const UnitEdits &edits;
  bool isClang;
  /// As the compiler would have them, in `__FILE__` and its messages.
  std::vector<std::string> names;
  std::set<size_t> copied;
  std::vector<Copy> copies;
};

} // namespace

std::string pathMarker() {
  return std::filesystem::current_path().string() + "/././";
}

std::vector<Copy> makeCopies(const SourceFile &main, const UnitEdits &edits, bool isClang) {
  return Copier(main, edits, isClang).run();
}

} // namespace lw
