#include "codegen/Names.h"

#include <algorithm>
#include <regex>

namespace lw {

std::string Names::fresh(const std::string &wish) {
  std::string stem = wish;
  // Names with a leading underscore are the implementation's, and OpenCL C takes only ASCII.
  std::ranges::replace_if(stem, [](unsigned char c) { return c > 127 || !std::isalnum(c); }, '_');
  stem.erase(std::ranges::unique(stem, [](char a, char b) { return a == '_' && b == '_'; }).begin(),
             stem.end());
  if (stem.size() > 1 && stem.back() == '_' && wish.back() != '_')
    stem.pop_back();
  if (stem.empty() || stem[0] == '_')
    stem = "v" + stem;
  auto taken = [&](const std::string &name) {
    return reserved(name) ||
           std::ranges::any_of(entries, [&](auto &e) { return e.second == name; });
  };
  if (!ending.empty() && stem.ends_with(ending))
    stem.resize(stem.size() - ending.size());
  std::string name = stem + ending;
  for (int suffix = 1; taken(name); ++suffix)
    name = stem + "_v" + (suffix > 1 ? std::to_string(suffix) : "") + ending;
  bind(nullptr, name);
  return name;
}

const std::string &Names::declare(const Variable *variable) {
  fresh(variable->name);
  entries.back().first = variable;
  return entries.back().second;
}

void Names::bind(const Variable *variable, const std::string &text) {
  entries.emplace_back(variable, text);
}

std::string Names::of(const Variable *variable) const {
  auto found = std::find_if(entries.rbegin(), entries.rend(),
                            [&](auto &entry) { return entry.first == variable; });
  return found == entries.rend() ? variable->text() : found->second;
}

void Names::close() {
  entries.resize(scopeStarts.back());
  scopeStarts.pop_back();
}

Names namesBeside(const SourceFile &file) {
  return Names([&file](const std::string &name) { return file.identifiers.contains(name); });
}

Names namesInHostFunction(const SourceFile &file, const Function &function) {
  return Names([&](const std::string &name) {
    static const std::regex ofRuntime("(lw|LW)_(?!.*_v\\d*$).*");
    bool ownVariable = std::ranges::any_of(function.variables, [&](const Variable &variable) {
      return variable.name == name && variable.kind != Variable::Constant;
    });
    return (file.identifiers.contains(name) && !ownVariable) || std::regex_match(name, ofRuntime);
  });
}

Names namesInKernel() {
  return Names([](const std::string &) { return false; }, "_");
}

} // namespace lw
