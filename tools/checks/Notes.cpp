#include "tools/checks/Notes.h"
#include "transforms/Explain.h"

namespace lw {

std::vector<Note> notesOn(const Sketch &sketch, const Conflict &conflict,
                          const std::string &ending) {
  const Access &first = *conflict.first, &second = *conflict.second;
  auto placeOf = [](const Access &access) {
    return access.expr->span.line ? access.expr->span : access.node->span;
  };
  auto verb = [](const Access &access) { return std::string(access.writes ? "written" : "read"); };
  if (!conflict.witness)
    return {{placeOf(first), first.expr->text + " is " + verb(first) + " here"},
            {placeOf(second), "and " + second.expr->text + ", which is " + verb(second) +
                                  " here, may be the same element"}};
  const Witness &witness = *conflict.witness;
  auto happens = [&](const Access &access, const std::vector<int64_t> &counters) {
    return verb(access) + " here" +
           (counters.empty() ? "" : " at " + iterationText(access.loops, counters));
  };
  return {{placeOf(first), elementText(sketch.model, first.variable(), witness) + " is " +
                               happens(first, witness.source) + sizesText(witness)},
          {placeOf(second), "and " + happens(second, witness.sink) + ending}};
}

Warning notChecked(const Directive &directive, const Finding &why) {
  return {{directive.where,
           "'" + directive.name + "' could not be checked",
           {{why.where.line ? why.where : directive.where, why.message}}}};
}

} // namespace lw
