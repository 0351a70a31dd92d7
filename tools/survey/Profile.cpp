#include "tools/survey/Profile.h"
#include "tools/Json.h"
#include "tools/Process.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <filesystem>

namespace lw {

static bool fromJSON(const llvm::json::Value &value, Profile::Loop &loop, llvm::json::Path path) {
  llvm::json::ObjectMapper fields(value, path);
  return fields && fields.map("function", loop.function) && fields.map("text", loop.digest) &&
         fields.mapOptional("sizes", loop.sizes) && fields.mapOptional("slower", loop.isSlower);
}

static bool fromJSON(const llvm::json::Value &value, Profile::File &file, llvm::json::Path path) {
  llvm::json::ObjectMapper fields(value, path);
  return fields && fields.mapOptional("loops", file.loops) && fields.mapOptional("cold", file.cold);
}

namespace {

constexpr int Schema = 1;
constexpr size_t DigestLength = 12;

/// On one line, so that a change to it is one line of a diff.
std::string lineFor(const Profile::Loop &loop) {
  std::string line;
  llvm::raw_string_ostream stream(line);
  json::OStream out(stream);
  out.object([&] {
    out.attribute("function", json::text(loop.function));
    out.attribute("line", loop.line);
    out.attribute("text", loop.digest);
    json::rounded(out, "share", loop.share, 3);
    if (loop.speedUp)
      json::rounded(out, "speedup", *loop.speedUp, 2);
    if (loop.isSlower)
      out.attribute("slower", true);
    if (!loop.sizes.empty())
      out.attributeObject("sizes", [&] {
        for (auto &[name, value] : loop.sizes)
          out.attribute(*json::text(name).getAsString(), value);
      });
  });
  return line;
}

} // namespace

bool beginsRegion(const Node &node) {
  return node.isLoop || (node.kind == Node::Block && node.indivisible && !containsLoop(&node));
}

std::string loopDigest(const SourceFile &file, const Node &loop) {
  std::string text(file.textOf(loop.span));
  std::erase_if(text, llvm::isSpace);
  return digestOfText(text).substr(0, DigestLength);
}

std::string Profile::keyFor(const std::string &source) const {
  return std::filesystem::path(realPath(source))
      .lexically_relative(std::filesystem::path(path).parent_path());
}

void Profile::applyTo(SourceFile &file) const {
  auto own = files.find(keyFor(file.path));
  if (own == files.end())
    return;
  for (Function &function : file.functions) {
    function.isCold = llvm::is_contained(own->second.cold, function.name);
    for (const Loop &loop : own->second.loops)
      for (const Node &node : function.nodes)
        if (loop.function == function.name && beginsRegion(node) &&
            loopDigest(file, node) == loop.digest)
          function.observations[node.span.begin] = {loop.sizes, loop.isSlower};
  }
}

std::string Profile::toJson() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  json::OStream out(stream, 2);
  out.object([&] {
    out.attribute("schema", Schema);
    out.attributeObject("files", [&] {
      for (const auto &entry : files)
        out.attributeObject(*json::text(entry.first).getAsString(), [&] {
          const File &file = entry.second;
          if (!file.loops.empty())
            json::list(out, "loops", file.loops, [&](auto &loop) { out.rawValue(lineFor(loop)); });
          if (file.cold.empty())
            return;
          out.attributeBegin("cold");
          out.rawValue(llvm::formatv("{0}", llvm::json::Value(llvm::json::Array(
                                                llvm::map_range(file.cold, json::text))))
                           .str());
          out.attributeEnd();
        });
    });
  });
  return text + "\n";
}

Profile readProfile(const std::string &path) {
  auto damaged = [&](const std::string &why) {
    return UsageError("the profile '" + path + "' is damaged (" + why +
                      "); make it anew with 'loopwright survey', or delete it");
  };
  std::string contents = readFile(path);
  llvm::StringRef text = contents;
  text.consume_front("\xEF\xBB\xBF");
  llvm::Expected<llvm::json::Value> value = llvm::json::parse(text);
  if (!value)
    throw damaged(llvm::toString(value.takeError()));
  llvm::json::Path::Root root;
  llvm::json::ObjectMapper fields(*value, root);
  Profile profile{realPath(path)};
  int schema = 0;
  if (fields && fields.map("schema", schema) && schema > Schema)
    throw UsageError("the profile '" + path + "' is from a later version of Loopwright");
  if (!fields || schema < 1 || !fields.map("files", profile.files))
    throw damaged(llvm::toString(root.getError()));
  return profile;
}

std::optional<Profile> findProfile(const std::string &given, const std::string &source,
                                   InputLog &inputs) {
  std::string path = given == NoProfile ? "" : given;
  for (const std::string &start :
       {std::filesystem::path(realPath(source)).parent_path().string(), std::string(".")})
    if (given.empty() && path.empty())
      if (std::string folder = folderAbove(
              start, ProfileName, [&](const std::string &tried) { inputs.addMissing(tried); });
          !folder.empty())
        path = folder + "/" + ProfileName;
  if (path.empty())
    return std::nullopt;
  inputs.add(realPath(path));
  return readProfile(path);
}

} // namespace lw
