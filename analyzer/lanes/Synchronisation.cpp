#include "analyzer/lanes/Simulator.h"

#include <algorithm>
#include <bit>

namespace lw::lanes {

Simulator::Parting Simulator::partingFrom(size_t lane) const {
  for (const Parting *at = state.partings.get(); at; at = at->earlier.get())
    if (at->lanes[lane])
      return *at;
  return {};
}

void Simulator::passBarrier(const Term &barrier, const Lanes &flags) {
  consume(flags);
  size_t first = firstActive();
  for (size_t lane = 0; lane < count && first < count; ++lane) {
    Guard own = state.guards[lane], leader = state.guards[first];
    if (own == leader)
      continue;
    Parting parting = partingFrom(lane);
    Fault fault{.kind = Fault::Barrier,
                .own = {barrier.span, int(first)},
                .other = {parting.where, int(lane)},
                .dependsOnSize = parting.byLoop};
    bool murky = false;
    for (Guard guard : {leader, own})
      for (Guard shared = own == Inactive ? leader : guards.common(own, leader);
           own != Inactive && guard != shared; guard = guards[guard].before) {
        murky |= guards[guard].murky;
        fault.other.where = guards[guard].where;
        fault.onData = fault.dependsOnSize = true;
      }
    if (murky)
      continue;
    report(fault);
    break;
  }
  for (Wait &wait : waits)
    wait.pastBarrier |= program.objects[wait.fault.object].space == Space::Local &&
                        !memory.isInDoubt(wait.fault.object);
  const Value &given = flags[leadingLane()];
  memory.fence(given.isKnown() ? given.sample : -1, barrier.span);
}

/// Whether the iteration since `before` has left all that the loop's tests depend on as it was.
bool Simulator::isStuck(const Action &loop, const State &before, uint64_t changes) {
  if (!poll || changes != memory.changes)
    return false;
  for (int decider : summaryOf(loop).deciders)
    for (auto at = state.cells.lower_bound({decider, Rest});
         at != state.cells.end() && at->first.first == decider; ++at) {
      Lanes old = cellsOf(before, at->first);
      for (size_t lane = 0; lane < count; ++lane)
        if (isActive(lane) && (*at->second)[lane].identity != old[lane].identity)
          return false;
    }
  return true;
}

/// Records that the active lanes are stuck in the loop. They then go on as if released, so that the
/// run can see whether another lane stores to the flag.
void Simulator::noteWait(const Action &loop) {
  const Object &flag = program.objects[poll->address.object];
  bool untouched = !memory.hasStores(poll->address.object) && !flag.isStatic &&
                   (flag.space == Space::Local || poll->term->signals);
  memory.findsRaces = false;
  if (!entry.isKernel || !(untouched || poll->value.isKnown()) ||
      (poll->value.sources & FromArgument))
    return;
  waits.push_back({{.kind = Fault::Spin,
                    .own = {poll->term->span, int(firstActive())},
                    .other = {loop.span},
                    .object = poll->address.object},
                   state.guards,
                   flag.space == Space::Global && untouched});
}

void Simulator::reportWaits() {
  for (const Wait &wait : waits) {
    // A global flag that the kernel has no store to is the host's to set.
    bool isForeign =
        wait.isUnknown && (memory.signalsGlobally || !skippedStores.contains(wait.fault.object));
    if (wait.pastBarrier || !(isForeign || memory.isInDoubt(wait.fault.object)))
      report(wait.fault);
  }
}

/// C with mask switches starts with one lane if it first switches to all, or first widens and ends
/// with one.
bool Simulator::startsNarrow() const {
  std::vector<const Term *> masks;
  walk(
      entry.routine->body, [](const Action &) {},
      [&](const Term &term) {
        if (term.kind == Term::SetMask)
          masks.push_back(&term.operands[0]);
      });
  auto isNarrow = [](const Term *bits) {
    while (bits->op == Op::Cast)
      bits = &bits->operands[0];
    return bits->kind == Term::Number && (bits->number == 0 || bits->number == 1);
  };
  bool allOnes = false;
  if (!masks.empty())
    walk(*masks.front(), [&](const Term &part) {
      allOnes |=
          part.kind == Term::Number ? uint32_t(part.number) == UINT32_MAX : part.op == Op::Sub;
    });
  return !masks.empty() && !isNarrow(masks.front()) && (allOnes || isNarrow(masks.back()));
}

void Simulator::setMask(const Term &call, const Lanes &bits) {
  const Value &own = bits[leadingLane()];
  // A mask that is computed from what is not known is taken to be wide.
  mask = own.sources & (FromData | FromArgument) ? ~uint64_t(0) : own.sample;
  maskSwitch = call.span;
  if (firstActive() == count)
    state = {};
}

/// Reports a store at a place that depends on the lane while only one is active. That is no fault
/// if the lanes take turns, if they have filled the object together before, or if a test picks the
/// lane.
void Simulator::noteFill(int object, const Term &term) {
  auto [filler, fresh] = fillMasks.try_emplace(object, mask);
  if (!std::has_single_bit(mask) || underLaneTest || term.form == Term::Updates)
    return;
  if (fresh)
    report({.kind = Fault::OneLaneFill,
            .own = {term.span, int(firstActive()), true},
            .other = {maskSwitch},
            .object = object});
  if (filler->second != mask)
    std::erase_if(result.faults, [&](const Fault &fault) {
      return fault.kind == Fault::OneLaneFill && fault.object == object;
    });
}

} // namespace lw::lanes
