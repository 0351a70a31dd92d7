#include "tools/launch/Depfile.h"
#include "tools/Output.h"
#include "tools/launch/Copies.h"

#include <llvm/ADT/StringExtras.h>

namespace lw {
namespace {

/// The words of each rule, with their escapes.
std::vector<Words> rulesIn(const std::string &text) {
  std::vector<Words> rules{{""}};
  for (size_t at = 0; at < text.size(); ++at) {
    bool continues = text.compare(at, 2, "\\\n") == 0;
    if (text[at] == '\n')
      rules.push_back({""});
    else if (text[at] == ' ' || continues)
      rules.back().emplace_back();
    else
      rules.back().back() += text.substr(at, text[at] == '\\' ? 2 : 1);
    at += text[at] == '\\';
  }
  for (Words &rule : rules)
    std::erase(rule, "");
  std::erase(rules, Words());
  return rules;
}

} // namespace

std::string withOriginalNames(const std::string &text,
                              const std::map<std::string, std::string> &originals,
                              const Words &otherInputs) {
  std::map<std::string, std::string, std::less<>> escaped;
  for (auto &[copy, original] : originals)
    escaped[makeWord(copy)] = makeWord(original);
  std::string marker = makeWord(pathMarker()), result;
  bool namesCopy = false;
  for (const Words &rule : rulesIn(text)) {
    Words own;
    for (llvm::StringRef word : rule) {
      bool isTarget = word.consume_back(":");
      if (auto copy = escaped.find(std::string_view(word)); copy != escaped.end()) {
        word = copy->second;
        namesCopy = true;
      }
      // Compilers drop the "./" too.
      while (word.consume_front(marker) || word.consume_front("./"))
        continue;
      if (!word.empty() || (isTarget && !own.empty()))
        own.push_back(word.str() + (isTarget ? ":" : ""));
    }
    if (result.empty())
      for (const std::string &input : otherInputs)
        if (!llvm::is_contained(own, makeWord(input)))
          own.push_back(makeWord(input));
    if (!own.empty())
      result += joined(own, " ") + "\n";
  }
  // A build must go on when one of these is gone.
  for (const std::string &input : otherInputs)
    result += makeWord(input) + ":\n";
  return namesCopy ? result : text;
}

} // namespace lw
