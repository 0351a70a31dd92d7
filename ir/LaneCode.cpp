#include "ir/LaneCode.h"

namespace lw::lanes {
namespace {

struct Walker {
  const std::function<void(const Action &)> &visitAction;
  const std::function<void(const Term &)> &visitTerm;
  std::set<const Routine *> seen;

  void enter(const Action &action) {
    visitAction(action);
    if (action.term)
      enter(*action.term);
    for (const Action &child : action.children)
      enter(child);
  }

  void enter(const Term &term) {
    visitTerm(term);
    for (const Term &operand : term.operands)
      enter(operand);
    if (term.callee && seen.insert(term.callee).second)
      enter(term.callee->body);
  }
};

} // namespace

void walk(const Action &root, const std::function<void(const Action &)> &visitAction,
          const std::function<void(const Term &)> &visitTerm) {
  Walker{visitAction, visitTerm}.enter(root);
}

void walk(const Term &root, const std::function<void(const Term &)> &visit) {
  Walker{[](const Action &) {}, visit}.enter(root);
}

} // namespace lw::lanes
