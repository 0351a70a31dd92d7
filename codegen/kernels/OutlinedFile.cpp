#include "codegen/kernels/OutlinedFile.h"
#include "codegen/Definitions.h"

#include <algorithm>

namespace lw {

size_t Outlined::bytes() const {
  size_t total = call.text.size();
  for (const std::string &line : definitions)
    total += line.size() + 1;
  return total;
}

OutlinedFile::OutlinedFile(const SourceFile &file)
    : file(file), names([&file](const std::string &name) {
        auto next = file.identifiers.lower_bound(name);
        return next != file.identifiers.end() && next->starts_with(name);
      }) {}

std::string OutlinedFile::nameFor(const Region &region) {
  Span span = region.span();
  for (const Edit &edit : edits)
    if (edit.begin < span.end && span.begin < edit.end &&
        (edit.begin != span.begin || edit.end != span.end))
      throw unknown(span, "another instantiation of its template was rewritten in other pieces");
  return names.fresh("lw_" + region.function->name + "_line" + std::to_string(span.line) +
                     file.nameSuffix);
}

void OutlinedFile::add(const Region &region, Outlined outlined) {
  auto &[support, definitions, call] = outlined;
  call.isGuarded = true;
  call.support = support;
  std::ranges::copy(linkTests(region), std::back_inserter(call.support));
  call.holdsOtherFile = call.support.size() > support.size();
  call.supportOffset = region.function->preambleOffset;
  edits.push_back(
      preambleEdit(file, call.supportOffset,
                   {definitions.begin(), definitions.end() - definitions.back().empty()}));
  edits.back().line = region.span().line;
  edits.push_back(call);
}

} // namespace lw
