#include "tools/verify/Difference.h"
#include "ir/ExprPrinter.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <cmath>
#include <sstream>

namespace lw::verification {
namespace {

constexpr size_t ShownColumns = 60;

std::string elementName(const Memory &memory, const Case &call, const Part &part, size_t at,
                        size_t count) {
  if (&part == memory.result)
    return memory.function.signature->returnsRange
               ? "element " + std::to_string(at) + " of the result"
               : part.name;
  std::vector<const Part *> dimensions = part.dimensions();
  std::vector<std::string> subscripts(dimensions.size());
  for (const Part *dimension : dimensions)
    count /= call.extents.parts[dimension->id].visited.length();
  // A complex number is recorded as two.
  std::string half = count == 1 ? "" : at % 2 ? "the imaginary part of " : "the real part of ";
  at /= count;
  for (size_t level = dimensions.size(); level-- > 0;) {
    Interval visited = call.extents.parts[dimensions[level]->id].visited;
    subscripts[level] = std::to_string(visited.low + int64_t(at) % visited.length());
    at /= visited.length();
  }
  return half + part.text(subscripts);
}

std::string numberText(long double value, Type type) {
  std::ostringstream text;
  text.precision(!type.isReal() ? 20 : type.bits == 32 ? 9 : 17);
  text << value;
  return text.str();
}

/// Any NaN is as good as another: which operand's payload survives is the compiler's choice.
bool areSame(long double a, long double b) {
  return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
}

llvm::SmallVector<llvm::StringRef> linesOf(llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> lines;
  if (!text.empty())
    text.drop_back(text.ends_with("\n")).split(lines, '\n');
  return lines;
}

/// The column at which `found` first differs, in a word that `again` has too.
std::optional<size_t> firstChange(llvm::StringRef expected, llvm::StringRef again,
                                  llvm::StringRef found) {
  if (expected == again)
    return expected == found ? std::nullopt
                             : std::optional<size_t>(std::ranges::mismatch(expected, found).in1 -
                                                     expected.begin());
  std::array<llvm::SmallVector<llvm::StringRef>, 3> words;
  for (auto [line, own] : llvm::zip(std::array{expected, again, found}, words))
    llvm::SplitString(line, own, " \t,;=:");
  for (auto [word, second, other] : llvm::zip(words[0], words[1], words[2]))
    if (word == second && word != other)
      return word.begin() - expected.begin();
  return std::nullopt;
}

} // namespace

Difference compare(const Memory &memory, const Case &call, const Results &original,
                   const Results &rewritten, Tolerance tolerance) {
  Difference result;
  for (const Part &part : memory.parts) {
    size_t count = original.countOf(part), finite = 0, differing = 0, first = 0;
    if (count != rewritten.countOf(part))
      return {llvm::formatv("{0} has {1}, and not {2}", part.name,
                            counted(rewritten.countOf(part), "element"), count)};
    if (count == 0)
      continue;
    Type type = part.number->type;
    long double scale = 0;
    for (size_t at = 0; at < count && type.isReal() && part.isWritten; ++at)
      if (long double value = original.value(part, at); std::isfinite(value)) {
        scale = std::max(scale, std::abs(value));
        ++finite;
      }
    result.isBlurred |= type.isReal() && part.isWritten && count - finite > count / 4;
    if (original.bytesOf(part) == rewritten.bytesOf(part))
      continue;
    double allowed = type.bits == 32 ? tolerance.ofFloat : tolerance.ofDouble;
    for (size_t at = 0; at < count; ++at) {
      long double expected = original.value(part, at), found = rewritten.value(part, at);
      if (areSame(expected, found))
        continue;
      long double share = expected == found ? 0 : std::abs(expected - found) / scale;
      if (type.isReal() && allowed > 0 && share <= allowed)
        result.tolerated = std::max(result.tolerated, double(share));
      else if (differing++ == 0)
        first = at;
    }
    if (differing == 0)
      continue;
    result.first =
        llvm::formatv("{0} is {1}, and not {2}", elementName(memory, call, part, first, count),
                      numberText(rewritten.value(part, first), type),
                      numberText(original.value(part, first), type));
    if (count > 1)
      result.first += llvm::formatv("; {0} of {1} elements {2}", differing, count,
                                    differing == 1 ? "differs" : "differ");
    break;
  }
  return result;
}

std::string compareLines(const std::string &original, const std::string &again,
                         const std::string &rewritten, const std::string &stream) {
  auto expected = linesOf(original), second = linesOf(again), found = linesOf(rewritten);
  for (size_t at = 0; at < std::min({expected.size(), second.size(), found.size()}); ++at) {
    std::optional<size_t> column = firstChange(expected[at], second[at], found[at]);
    if (!column)
      continue;
    size_t from = *column - std::min(*column, ShownColumns / 2);
    return llvm::formatv("line {0} of {1} has '{2}', and not '{3}'", at + 1, stream,
                         found[at].substr(from, ShownColumns),
                         expected[at].substr(from, ShownColumns));
  }
  if (expected.size() == second.size() && expected.size() != found.size())
    return llvm::formatv("{0} has {1}, and not {2}", stream, counted(found.size(), "line"),
                         expected.size());
  return "";
}

std::pair<size_t, size_t> countLines(const std::string &original, const std::string &again) {
  size_t steady = 0;
  for (auto [first, second] : llvm::zip(linesOf(original), linesOf(again)))
    steady += first == second;
  return {linesOf(original).size(), linesOf(original).size() - steady};
}

} // namespace lw::verification
