#include "analyzer/frontend/UserFiles.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>

using namespace clang;

namespace lw {
namespace {

/// Lists the includes, and notes what depends on where the file lies or on when it was written.
void scan(const SourceManager &sources, const std::vector<RawToken> &tokens, UserFile &file) {
  if (StringRef text = file.text; text.count('\r') != text.count("\r\n"))
    file.noCopy = "a carriage return alone ends some of its lines";
  for (size_t at = 1; at + 1 < tokens.size(); ++at) {
    const RawToken &token = tokens[at];
    bool isDirective = token.inDirective && tokens[at - 1].startsLine && !token.startsLine;
    if ((isDirective && (token.text == "line" || token.text == "import" || token.text == "embed" ||
                         isDigit(token.text.front()))) ||
        token.text.ends_with("include_next") || token.text == "__TIMESTAMP__")
      file.noCopy = "it uses '" + std::string(isDirective ? "#" : "") + token.text.str() + "'";
    bool asks =
        token.text == "__has_include" && tokens[at + 1].text == "(" && at + 2 < tokens.size();
    if (!asks && !(isDirective && token.text == "include"))
      continue;
    const RawToken &name = tokens[at + 1 + asks];
    bool isQuoted = name.text.starts_with('"');
    unsigned begin = sources.getFileOffset(name.where);
    size_t end = file.text.find(isQuoted ? '"' : '>', begin + 1);
    if ((!isQuoted && name.text != "<") || end == std::string::npos)
      file.noCopy = "a macro names a file that it includes";
    else
      file.includes.push_back(
          {{begin, unsigned(end + 1)}, file.text.substr(begin + 1, end - begin - 1), isQuoted});
  }
}

} // namespace

std::vector<UserFile> userFilesOf(const SourceManager &sources,
                                  const Preprocessing &preprocessing) {
  std::vector<UserFile> files;
  std::map<const FileEntry *, size_t> indices;
  for (FileID id : preprocessing.files) {
    auto [known, isNew] = indices.try_emplace(sources.getFileEntryForID(id), files.size());
    if (!isNew) {
      files[known->second].noCopy = "it is included more than once";
      continue;
    }
    files.push_back(
        {sources.getFileManager().getCanonicalName(*sources.getFileEntryRefForID(id)).str(),
         sources.getBufferData(id).str()});
    scan(sources, preprocessing.annotations().tokensOf(id), files.back());
  }
  for (const auto &[where, entry, folder] : preprocessing.inclusions) {
    auto target = indices.find(entry);
    if (target == indices.end())
      continue;
    auto [id, offset] = sources.getDecomposedLoc(where);
    auto includer = indices.find(sources.getFileEntryForID(id));
    bool isFollowed = false;
    if (includer != indices.end())
      for (UserFile::Include &include : files[includer->second].includes)
        if (include.where.begin == offset) {
          include.target = target->second;
          include.folder = folder;
          isFollowed = true;
        }
    if (!isFollowed)
      files[target->second].noCopy = "a flag, a macro or a system header includes it";
  }
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    for (const UserFile &file : files)
      for (const UserFile::Include &include : file.includes)
        if (!file.noCopy.empty() && include.target && files[*include.target].noCopy.empty()) {
          files[*include.target].noCopy = "'" + file.path + "' includes it and cannot be copied";
          hasChanged = true;
        }
  return files;
}

} // namespace lw
