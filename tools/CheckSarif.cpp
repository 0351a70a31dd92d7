// Clang's own SARIF writer has neither related locations nor fixes.
#include "tools/CheckReport.h"
#include "tools/Json.h"
#include "tools/checks/Check.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace lw {
namespace {

using llvm::json::Array;
using llvm::json::Object;

Object artifactOf(const CheckedFile &file) {
  std::string uri = file.path.starts_with('/') ? "file://" : "";
  for (char c : file.path)
    uri += llvm::isAlnum(c) || llvm::StringRef("/._-~").contains(c)
               ? std::string(1, c)
               : "%" + llvm::toHex(llvm::StringRef(&c, 1));
  return Object{{"uri", uri}};
}

/// Columns count code points, and a byte order mark is none.
Object regionOf(const CheckedFile &file, unsigned offset, unsigned length) {
  Object region;
  for (auto [side, at] : {std::pair("start", offset), std::pair("end", offset + length)}) {
    llvm::StringRef before = llvm::StringRef(file.text).take_front(at);
    before.consume_front("\xEF\xBB\xBF");
    region[side + std::string("Line")] =
        1 + before.count('\n') + before.count('\r') - before.count("\r\n");
    region[side + std::string("Column")] =
        1 + llvm::count_if(before.substr(before.find_last_of("\r\n") + 1),
                           [](char c) { return (c & 0xC0) != 0x80; });
  }
  return region;
}

Object textObject(const std::string &text) {
  return Object{{"text", json::text(text)}};
}

Object locationOf(const CheckedFile &file, const clang::tooling::DiagnosticMessage &message) {
  unsigned length = message.Ranges.empty() ? 0 : message.Ranges.front().Length;
  return Object{
      {"physicalLocation", Object{{"artifactLocation", artifactOf(file)},
                                  {"region", regionOf(file, message.FileOffset, length)}}}};
}

Object resultOf(const CheckedFile &file, const clang::tidy::ClangTidyError &warning) {
  Array related, replacements;
  for (const clang::tooling::DiagnosticMessage &note : warning.Notes) {
    Object location = locationOf(file, note);
    location["id"] = related.size();
    location["message"] = textObject(note.Message);
    related.push_back(std::move(location));
  }
  for (const clang::tooling::Replacement &edit : fixOf(warning.Message))
    replacements.push_back(
        Object{{"deletedRegion", regionOf(file, edit.getOffset(), edit.getLength())},
               {"insertedContent", textObject(edit.getReplacementText().str())}});
  Object result{{"ruleId", warning.DiagnosticName},
                {"level", warning.IsWarningAsError ? "error" : "warning"},
                {"message", textObject(warning.Message.Message)},
                {"locations", Array{locationOf(file, warning.Message)}},
                {"relatedLocations", std::move(related)}};
  if (!replacements.empty())
    result["fixes"] = Array{
        Object{{"artifactChanges", Array{Object{{"artifactLocation", artifactOf(file)},
                                                {"replacements", std::move(replacements)}}}}}};
  return result;
}

} // namespace

std::string toSarif(const std::vector<CheckedFile> &files, bool succeeded) {
  Array rules, results;
  for (const Check &check : allChecks())
    rules.push_back(
        Object{{"id", CheckPrefix + check.name}, {"shortDescription", textObject(check.summary)}});
  for (const CheckedFile &file : files)
    for (const clang::tidy::ClangTidyError &warning : file.warnings)
      results.push_back(resultOf(file, warning));
  Object driver{
      {"name", "Loopwright"}, {"version", LOOPWRIGHT_VERSION}, {"rules", std::move(rules)}};
  Object run{{"tool", Object{{"driver", std::move(driver)}}},
             {"invocations", Array{Object{{"executionSuccessful", succeeded}}}},
             {"columnKind", "unicodeCodePoints"},
             {"results", std::move(results)}};
  return llvm::formatv(
      "{0:2}\n", llvm::json::Value(Object{{"version", "2.1.0"}, {"runs", Array{std::move(run)}}}));
}

} // namespace lw
