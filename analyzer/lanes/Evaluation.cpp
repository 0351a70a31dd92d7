#include "analyzer/lanes/Simulator.h"

#include <algorithm>
#include <bit>

namespace lw::lanes {
namespace {

/// The private cell in which a lazy operator leaves its result.
constexpr int Scratch = -1;

} // namespace

Lanes Simulator::anything(uint8_t sources) {
  ++serial;
  return {count, false, [&](size_t lane) { return data(mix(serial, lane), Murky | sources); }};
}

Lanes Simulator::cellsOf(const State &from, Cell cell) const {
  if (auto found = from.cells.find(cell); found != from.cells.end())
    return *found->second;
  auto rest = from.cells.find({cell.first, Rest});
  if (rest == from.cells.end())
    return data(0, Murky | Unset);
  return {count, false, [&](size_t lane) {
            const Value &origin = (*rest->second)[lane];
            return origin.sources & Unset ? origin : derived(cell.second, origin);
          }};
}

void Simulator::forget(int object) {
  state.cells.erase(state.cells.lower_bound({object, Rest}),
                    state.cells.lower_bound({object + 1, Rest}));
}

void Simulator::assign(int object, const Lanes &value) {
  forget(object);
  const Object *declared = object >= 0 ? &program.objects[object] : nullptr;
  if (declared && declared->bytes > declared->grain)
    state.cells[{object, Rest}] = std::make_shared<Lanes>(
        count, value.isUniform(), [&](size_t lane) { return partOf(value[lane], 1); });
  state.cells[{object, 0}] = std::make_shared<Lanes>(value);
}

void Simulator::blur(int object) {
  if (object < 0 || program.objects[object].space != Space::Private)
    memory.blur(object);
  for (int at = 0; at < int(program.objects.size()); ++at)
    if (const Object &each = program.objects[at];
        each.space == Space::Private &&
        (at == object || (object < 0 && each.bytes > each.grain && declaredBy.contains(at)))) {
      bool varies =
          std::any_of(state.cells.lower_bound({at, Rest}), state.cells.lower_bound({at + 1, Rest}),
                      [](auto &cell) { return cell.second->any(FromLane); });
      forget(at);
      state.cells[{at, Rest}] = std::make_shared<Lanes>(anything(varies ? FromLane : 0));
    }
}

Value Simulator::afterRead(Value value, const Value &address, const Term &term, size_t lane) {
  if (!(value.sources & Unset))
    return value;
  value.sources &= ~Unset;
  // What is not there differs from lane to lane, for all that is known.
  value.identity = mix(mix(address.identity + address.object, lane), work);
  bool isPrivate = program.objects[address.object].space == Space::Private;
  auto partial = partialStores.find(address.object);
  if (partial == partialStores.end() || !isActive(lane) || (!isPrivate && !memory.findsRaces))
    return value;
  // Lanes that go on to have no effect must not stand for those that do.
  auto [known, fresh] = undefinedIndex.try_emplace({&term, lane}, undefinedReads.size() + 1);
  if (fresh)
    undefinedReads.push_back(
        {.kind = Fault::Undefined,
         .own = {term.span, int(lane)},
         .other = partial->second,
         .object = address.object,
         .offset = address.sample,
         .dependsOnSize = !isPrivate || (state.partings && state.partings->byLoop)});
  value.undefined = known->second <= UINT16_MAX ? known->second : 0;
  return value;
}

void Simulator::consume(const Lanes &value) {
  for (size_t lane = 0; lane < count && !undefinedReads.empty(); ++lane) {
    if (!isActive(lane))
      continue;
    Guard guard = state.guards[lane];
    // A lane's own data may be what keeps it from here whenever its value is undefined.
    if (guards[guard].undefined)
      report(undefinedReads[guards[guard].undefined - 1]);
    else if (value[lane].undefined &&
             (guard == Certain || std::ranges::count(state.guards, guard) > 1))
      report(undefinedReads[value[lane].undefined - 1]);
  }
}

Lanes Simulator::loadPrivate(const Value &address, const Term &term) {
  int64_t grain = program.objects[address.object].grain, cells = term.bytes / grain;
  if (!address.isKnown() || term.bytes % grain || cells < 1 || cells > MaxCells)
    return anything();
  if (cells == 1)
    return cellsOf(state, {address.object, address.sample});
  std::vector<Lanes> parts;
  for (int64_t at = 0; at < cells; ++at)
    parts.push_back(cellsOf(state, {address.object, address.sample + at * grain}));
  std::vector<Value> own(cells);
  return {count, std::ranges::all_of(parts, &Lanes::isUniform), [&](size_t lane) {
            std::ranges::transform(parts, own.begin(),
                                   [&](const Lanes &part) { return part[lane]; });
            return assemble(own);
          }};
}

Lanes Simulator::load(const Lanes &address, const Term &term) {
  auto isPrivate = [&](const Value &place) {
    return place.object >= 0 && program.objects[place.object].space == Space::Private;
  };
  std::map<std::tuple<int, int64_t, bool>, Lanes> privates;
  if (address.isUniform() && isPrivate(address[0])) {
    Lanes value = loadPrivate(address[0], term);
    if (!value.any(Unset))
      return value;
  }
  std::optional<Value> filler;
  ++serial;
  Lanes loaded(count, false, [&](size_t lane) {
    const Value &place = address[lane];
    if (!isActive(lane) || place.object < 0)
      return derived(mix(serial, lane), place, data(0, Murky));
    Value value;
    if (isPrivate(place)) {
      auto [found, fresh] = privates.try_emplace({place.object, place.sample, place.isKnown()});
      if (fresh)
        found->second = loadPrivate(place, term);
      value = found->second[lane];
    } else {
      value = memory.load(place, {&term, int(lane), state.guards[lane]});
      if (inTest || term.signals)
        poll = {place, value, &term, inTest};
    }
    value = afterRead(value, place, term, lane);
    value.undefined = value.undefined ? value.undefined : place.undefined;
    filler = filler.value_or(value);
    return value;
  });
  // Any value will do for the other lanes, and the same one keeps a uniform value so.
  return {count, false,
          [&](size_t lane) { return isActive(lane) ? loaded[lane] : filler.value_or(Value()); }};
}

void Simulator::storePrivate(const Value &address, const Lanes &value, const Term &term,
                             const Lanes *addresses) {
  int64_t grain = program.objects[address.object].grain, cells = term.bytes / grain;
  if (!address.isKnown() || term.bytes % grain || cells < 1 || cells > MaxCells)
    return blur(address.object);
  // With one lane running, the others get nothing of what depends on the lane.
  bool isAlone = std::has_single_bit(mask) && value.any(FromLane);
  for (int64_t at = 0; at < cells; ++at) {
    Cell cell{address.object, address.sample + at * grain};
    Lanes old = addresses ? cellsOf(state, cell) : Lanes();
    state.cells[cell] = std::make_shared<Lanes>(
        count, value.isUniform() && !addresses && !isAlone, [&](size_t lane) {
          if (addresses && ((*addresses)[lane].object != address.object ||
                            (*addresses)[lane].sample != address.sample))
            return old[lane];
          return isAlone && !isActive(lane) ? data(0, Murky | Unset) : partOf(value[lane], at);
        });
  }
  auto declared = declaredBy.find(address.object);
  if (isAlone ||
      (entry.isKernel && declared != declaredBy.end() && activeCount() < declared->second))
    partialStores[address.object] = {term.span, int(firstActive()), true};
}

/// It is no fault if the lanes take turns, have filled it together before, or a test picks one.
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

void Simulator::store(const Lanes &address, const Lanes &value, const Term &term) {
  size_t first = firstActive();
  if (first < count && !entry.isKernel && (address[first].sources & FromLane) &&
      address[first].object >= 0)
    noteFill(address[first].object, term);
  std::set<std::tuple<int, int64_t, bool>> done;
  bool consumed = false;
  for (size_t lane = first; lane < count; ++lane) {
    const Value &place = address[lane];
    if (!isActive(lane))
      continue;
    Space space = place.object >= 0 ? program.objects[place.object].space : Space::Global;
    if (space != Space::Private && !std::exchange(consumed, true)) {
      if (space == Space::Global)
        consume(value);
      consume(address);
    }
    if (place.object < 0 || space == Space::Private) {
      if (done.emplace(place.object, place.sample, place.isKnown()).second) {
        if (place.object < 0)
          blur(-1);
        else
          storePrivate(place, value, term, address.isUniform() ? nullptr : &address);
      }
      if (address.isUniform())
        return;
      continue;
    }
    if (memory.store(place, value[lane], {&term, int(lane), state.guards[lane]}) &&
        !partialStores.contains(place.object) && (activeCount() < count || entry.groupSize))
      partialStores[place.object] = {term.span, int(lane), true};
    std::erase_if(waits, [&](const Wait &wait) {
      return wait.fault.object == place.object && !wait.pastBarrier &&
             (wait.isUnknown || wait.lanes[lane] == Inactive);
    });
  }
}

Lanes Simulator::evaluateStore(const Term &term) {
  Lanes address = evaluate(term.operands[0]);
  previous.push_back(term.form == Term::Updates ? load(address, term) : Lanes());
  Lanes value = evaluate(term.operands[1]), old = std::move(previous.back());
  previous.pop_back();
  store(address, value, term);
  return term.yieldsPrevious ? old : value;
}

Lanes Simulator::evaluateAtomic(const Term &term) {
  std::vector<Lanes> operands;
  for (const Term &operand : term.operands) {
    operands.push_back(evaluate(operand));
    // A comparison and exchange leaves what it found behind a pointer.
    if (int target = operands.back()[0].object; operands.size() > 1 && target >= 0)
      blur(target);
  }
  Lanes old = load(operands[0], term);
  // A lock that no lane can take stays as it is.
  bool isIdle = term.form == Term::Exchanges || term.form == Term::ComparesFirst;
  for (size_t lane = 0; lane < count && isIdle; ++lane) {
    const Value &given = operands[1][lane];
    isIdle =
        !isActive(lane) || (old[lane].isKnown() && given.isKnown() && given.object < 0 &&
                            !((old[lane].sources | given.sources) & (FromArgument | FromGroup)) &&
                            (old[lane].sample == given.sample) == (term.form == Term::Exchanges));
  }
  if (isIdle)
    return old;
  Lanes result = anything(FromLane);
  store(operands[0],
        term.form == Term::Exchanges
            ? operands[1]
            : Lanes(count, false,
                    [&](size_t lane) {
                      return derived(0, derived(0, result[lane], old[lane]), operands.back()[lane]);
                    }),
        term);
  ++memory.changes;
  return result;
}

Lanes Simulator::evaluateUnseen(const Term &term) {
  uint8_t sources = 0;
  for (const Term &operand : term.operands) {
    Lanes value = evaluate(operand);
    // A call that the lanes make together may ignore the values of some.
    if (!entry.isKernel || !term.signals || term.form == Term::Reduces)
      consume(value);
    if (size_t lane = firstActive(); lane < count && value[lane].object >= 0)
      blur(value[lane].object);
    sources |= value.any(FromLane) ? FromLane : 0;
  }
  if (term.form != Term::Plain)
    passBarrier(term, known(-1));
  else if (term.signals)
    memory.fence(-1, term.span);
  ++memory.changes;
  bool isShared = term.form == Term::Reduces || term.form == Term::Broadcasts;
  return isShared ? data(mix(++serial, 0), Murky) : anything(sources);
}

Lanes Simulator::evaluateOpaque(const Term &term) {
  Lanes value = data(term.number);
  bool onData = term.operands.empty();
  for (const Term &operand : term.operands) {
    Lanes next = evaluate(operand);
    onData |= !next.isUniform() && next.any(FromData);
    value = Lanes(count, value.isUniform() && next.isUniform(),
                  [&](size_t lane) { return derived(0, value[lane], next[lane]); });
  }
  if (term.form == Term::Faithful && (onData || value.isUniform()))
    return value;
  return {count, value.isUniform(), [&](size_t lane) {
            Value own = value[lane];
            own.sources |= Murky;
            own.undefined = term.form == Term::Chooses ? 0 : own.undefined;
            return own;
          }};
}

Lanes Simulator::evaluateLazily(const Term &term) {
  Lanes test = evaluate(term.operands[0]);
  State other = splitOff(test, term.span);
  for (bool holds : {true, false}) {
    if (state.isAlive()) {
      bool decided = term.op == (holds ? Op::Or : Op::And);
      Lanes value =
          decided ? known(holds) : evaluate(term.operands[term.op == Op::Select && !holds ? 2 : 1]);
      assign(Scratch, Lanes(count, value.isUniform() && test.isUniform(), [&](size_t lane) {
               Value own = term.op == Op::Select
                               ? value[lane]
                               : compute(Op::Ne, IndexType, value[lane], known(0));
               // Other arguments would have chosen the other operand.
               if (test[lane].isKnown() && (test[lane].sources & FromArgument) &&
                   term.op != Op::Select)
                 own.sources |= FromArgument;
               own.sources |= test[lane].sources & (FromGroup | FromLane);
               return own;
             }));
    }
    std::swap(state, other);
  }
  merge(state, std::move(other));
  Lanes value = cellsOf(state, {Scratch, 0});
  forget(Scratch);
  return {count, value.isUniform() && test.isUniform(), [&](size_t lane) {
            Value own = value[lane];
            own.sources &= ~Unset;
            if (!own.isKnown() && !own.undefined)
              own.undefined = test[lane].undefined;
            return own;
          }};
}

Lanes Simulator::call(const Term &term) {
  const Routine &callee = *term.callee;
  std::vector<Lanes> arguments;
  for (const Term &operand : term.operands)
    arguments.push_back(evaluate(operand));
  for (size_t at = 0; at < arguments.size(); ++at)
    assign(callee.parameters[at], arguments[at]);
  assign(callee.result, data(0, Murky));
  State outer = std::exchange(returned, {});
  execute(callee.body);
  merge(state, std::exchange(returned, std::move(outer)));
  Lanes value = cellsOf(state, {callee.result, 0});
  forget(callee.result);
  for (int parameter : callee.parameters)
    forget(parameter);
  return state.isAlive() ? value : Lanes();
}

Lanes Simulator::answer(Query query, const Value &dimension) {
  if (!dimension.isKnown() || dimension.sample < 0 || dimension.sample > 2)
    return anything();
  int size = launch.size[dimension.sample], stride = 1;
  for (int lower = 0; lower < dimension.sample; ++lower)
    stride *= launch.size[lower];
  Value groups{
      .sample = launch.groups, .identity = mix(dimension.sample, 0), .sources = FromArgument};
  switch (query) {
  case Query::LocalId:
  case Query::GlobalId:
    return {count, false, [&](size_t lane) {
              int64_t own = int64_t(lane) / stride % size;
              return query == Query::LocalId
                         ? known(own, FromLane)
                         : known(launch.group * size + own, FromLane | FromGroup);
            }};
  case Query::GroupId:
    return known(launch.group, FromGroup);
  case Query::LocalSize:
    return known(size);
  case Query::GroupCount:
    return groups;
  case Query::GlobalSize:
    return compute(Op::Mul, IndexType, groups, known(size));
  default:
    return known(0);
  }
}

Lanes Simulator::evaluate(const Term &term) {
  if (!state.isAlive())
    return {};
  switch (term.kind) {
  case Term::Number:
    return known(term.number);
  case Term::Address:
    return Value{.object = term.object};
  case Term::Load:
    return load(evaluate(term.operands[0]), term);
  case Term::Store:
    return evaluateStore(term);
  case Term::Previous:
    return previous.back();
  case Term::Sequence:
    evaluate(term.operands[0]);
    return evaluate(term.operands[1]);
  case Term::Opaque:
    return evaluateOpaque(term);
  case Term::Unseen:
    return evaluateUnseen(term);
  case Term::Atomic:
    return evaluateAtomic(term);
  case Term::Call:
    return call(term);
  case Term::Ask:
    return answer(term.query, evaluate(term.operands[0])[std::min(firstActive(), count - 1)]);
  case Term::Barrier:
    passBarrier(term, evaluate(term.operands[0]));
    return {};
  case Term::SetMask:
    setMask(term, evaluate(term.operands[0]));
    return {};
  case Term::Operation:
    break;
  }
  if (isLazy(term.op))
    return evaluateLazily(term);
  Lanes left = evaluate(term.operands[0]);
  Lanes right = term.operands.size() > 1 ? evaluate(term.operands[1]) : Lanes();
  return {count, left.isUniform() && right.isUniform(),
          [&](size_t lane) { return compute(term.op, term.type, left[lane], right[lane]); }};
}

} // namespace lw::lanes
