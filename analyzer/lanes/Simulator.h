// Runs one group in lockstep, with each condition as a mask over the lanes.
#pragma once

#include "analyzer/lanes/SharedMemory.h"
#include "analyzer/lanes/Summary.h"

namespace lw::lanes {

struct Run {
  std::vector<Fault> faults;
  /// As in SharedMemory.
  bool leftArray = false, readUnset = false, collided = false;
};

class Simulator {
public:
  Simulator(const Program &program, const Entry &entry, const Launch &launch);
  Run run();

private:
  using Cell = std::pair<int, int64_t>;
  struct Parting {
    Span where;
    bool byLoop;
    /// The lanes that came to the test.
    std::vector<bool> lanes;
    std::shared_ptr<const Parting> earlier;
  };
  /// Where some lanes stand. What it holds for the others means nothing.
  struct State {
    /// One for each lane; empty if none is active.
    std::vector<Guard> guards;
    /// Private memory, by object and offset. At `Rest` is what the object's other cells come from.
    std::map<Cell, std::shared_ptr<const Lanes>> cells;
    /// The tests that have parted lanes on the way here, the latest first.
    std::shared_ptr<const Parting> partings;

    bool isAlive() const { return !guards.empty(); }
  };
  static constexpr int64_t Rest = -1;
  /// The run ends here, and what it has found stands.
  struct Stop {};

  /// The last load of shared memory that a loop may be waiting on.
  struct Poll {
    Value address, value;
    const Term *term;
    bool inTest;
  };
  /// Lanes in a loop that only a store by another can end.
  struct Wait {
    Fault fault;
    std::vector<Guard> lanes;
    /// The flag may be set from the start, so any store shows that this group is not alone with it.
    bool isUnknown;
    bool pastBarrier = false;
  };

  // Simulator.cpp: control.
  void execute(const Action &action);
  void executeIf(const Action &action);
  void executeSwitch(const Action &action);
  void executeLoop(const Action &action);
  void cutShort(const Action &loop);
  bool isMoreDoubtfulThan(const std::vector<Guard> &earlier) const;
  void noteSkipped(const Action &action, const Lanes &test);
  const Summary &summaryOf(const Action &action);
  /// The objects that the code may store in, with -1 for any.
  std::set<int> targetsOf(const Action &action);
  Lanes evaluateTest(const Term &term);
  /// Takes the lanes for which the test may fail out of `state`, and gives them.
  State splitOff(const Lanes &test, Span where, bool byLoop = false);
  void merge(State &into, State other) const;
  void report(Fault fault);

  // Synchronisation.cpp: barriers, waits and mask switches.
  /// The last test that the lane came to together with the active ones.
  Parting partingFrom(size_t lane) const;
  void passBarrier(const Term &barrier, const Lanes &flags);
  bool isStuck(const Action &loop, const State &before, uint64_t changes);
  void noteWait(const Action &loop);
  void reportWaits();
  bool startsNarrow() const;
  void setMask(const Term &call, const Lanes &bits);
  void noteFill(int object, const Term &term);

  // Evaluation.cpp: terms.
  Lanes evaluate(const Term &term);
  Lanes evaluateLazily(const Term &term);
  Lanes evaluateOpaque(const Term &term);
  Lanes evaluateStore(const Term &term);
  Lanes evaluateAtomic(const Term &term);
  Lanes evaluateUnseen(const Term &term);
  Lanes call(const Term &term);
  Lanes answer(Query query, const Value &dimension);
  /// A value that may be anything in each lane.
  Lanes anything(uint8_t sources = 0);

  // Accesses.cpp: loads, stores and undefined values.
  Lanes load(const Lanes &address, const Term &term);
  Lanes loadPrivate(const Value &address, const Term &term);
  void store(const Lanes &address, const Lanes &value, const Term &term);
  /// With `addresses`, only for the lanes that have this one.
  void storePrivate(const Value &address, const Lanes &value, const Term &term,
                    const Lanes *addresses);
  Lanes cellsOf(const State &from, Cell cell) const;
  /// These give a private object a value, none, or with -1 for any object an unknown one.
  void assign(int object, const Lanes &value);
  void forget(int object);
  void blur(int object);
  /// Marks an Unset value as undefined, if other lanes have stored to the object.
  Value afterRead(Value value, const Value &address, const Term &term, size_t lane);
  /// Reports what is undefined in a value that now has an effect, or in the tests that led here.
  void consume(const Lanes &value);

  bool isActive(size_t lane) const {
    return state.isAlive() && state.guards[lane] != Inactive && (lane >= 64 || mask >> lane & 1);
  }
  /// `count` if there is none.
  size_t firstActive() const;
  /// The lane whose value stands for the group's: the first active one, or else the last.
  size_t leadingLane() const { return std::min(firstActive(), count - 1); }
  size_t activeCount() const;

  const Program &program;
  const Entry &entry;
  Launch launch;
  size_t count;
  Guards guards;
  SharedMemory memory;
  Run result;

  State state;
  /// The lanes that have left by each kind of jump, until they come together again.
  State broken, continued, returned;
  /// What explicit switches leave active, and the last of those.
  uint64_t mask = ~uint64_t(0);
  Span maskSwitch;
  /// The first mask under which each object was filled.
  std::map<int, uint64_t> fillMasks;

  /// For each private object, how many lanes declared it. For any, a store by fewer than have it.
  std::map<int, size_t> declaredBy;
  std::map<int, Event> partialStores;
  /// By `Value::undefined`, less one.
  std::vector<Fault> undefinedReads;
  std::map<std::pair<const Term *, size_t>, size_t> undefinedIndex;
  std::optional<Poll> poll;
  std::vector<Wait> waits;
  /// The objects that code which no lane ran would have stored in.
  std::set<int> skippedStores;
  std::map<const Action *, Summary> summaries;
  std::vector<Lanes> previous;
  bool inTest = false, underLaneTest = false, argumentsDecided = false;
  uint64_t work = 0, serial = 0;
};

} // namespace lw::lanes
