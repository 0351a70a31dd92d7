#include "codegen/Guard.h"
#include "codegen/Definitions.h"
#include "codegen/Extremes.h"
#include "codegen/Footprint.h"
#include "codegen/RowTests.h"
#include "codegen/Rows.h"
#include "ir/Path.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>
#include <regex>

namespace lw {
namespace {

/// Addresses are compared as integers, in which no arithmetic is undefined. This name needs no
/// header in GCC and Clang.
const std::string Address = "__UINTPTR_TYPE__";
const std::string Purpose = "it may overlap other memory of the nest; 'restrict' on the pointer "
                            "parameters would rule that out";

/// Rows come from the allocator in any order, and comparing all pairs could cost more than the
/// nest. This is Shell's sort, which needs no header, and then one sweep. `$name` is a fresh name.
const Lines RowTestStart = {
    "/* Sorts the rows by address to see whether a written one meets another. */",
    "struct $span { " + Address + " $from, $to; int $written; } $next, *$spans = 0;",
    Address + " $used = 0, $gap, $at, $slot, $reach = 0, $written_reach = 0;"};
const Lines RowTestEnd = {
    "for ($gap = $used / 2; $gap > 0; $gap = $gap == 2 ? 1 : $gap * 5 / 11)",
    "  for ($at = $gap; $at < $used; $at++) {",
    "    $next = $spans[$at];",
    "    for ($slot = $at; $slot >= $gap && $spans[$slot - $gap].$from > $next.$from;",
    "         $slot -= $gap)",
    "      $spans[$slot] = $spans[$slot - $gap];",
    "    $spans[$slot] = $next;",
    "  }",
    "for ($at = 0; $at < $used; $at++) {",
    "  $next = $spans[$at];",
    "  $FLAG &= $next.$from >= ($next.$written ? $reach : $written_reach);",
    "  $reach = $next.$to > $reach ? $next.$to : $reach;",
    "  $written_reach = $next.$written ? $next.$to : $written_reach;",
    "}",
    "__builtin_free($spans);"};

Lines under(const std::string &condition, const Lines &lines) {
  return braced("if (" + condition + ")", lines);
}

class GuardBuilder {
public:
  GuardBuilder(const Model &model, HostArithmetic &arithmetic, Printer &printer)
      : model(model), arithmetic(arithmetic), printer(printer) {}

  Guard build(const Allocation &allocation, bool forCall) {
    VariableSet located = forCall ? model.usage.mentioned : VariableSet();
    for (auto [written, other] : model.overlaps) {
      located.insert({written, other});
      addPair(leaderOf(model, written), leaderOf(model, other));
    }
    flag = printer.names.fresh("can_reorder");
    Lines rowTests = testRows();
    for (auto &[variable, value] : model.region.resolution->finals)
      located.insert(variable);
    DefinitionTest definitions = testDefinitions(model, forCall);
    ExprPtr sizes = both(definitions.holds, sizeTest(model, located, arithmetic, forCall));
    Lines dataRows = testDataRows(model, flag, printer), lines = definitions.preparation;
    // A compiler that knew the old loops to overrun a row would take them for unreachable code.
    bool hidesReason = sizes && !model.region.function->isConstexpr &&
                       !model.context.is_subset(model.declaredRowsHold());
    bool staged = hidesReason || !rowTests.empty() || !dataRows.empty() ||
                  !allocation.pointers.empty() || (sizes && !apart.empty());
    if (!staged) {
      append(lines, declarations);
      return {lines, sizes ? std::vector{printer.expr(sizes)} : apart,
              !definitions.preparation.empty()};
    }

    // The ranges mean something, and are safe to compute, only at the right sizes.
    append(lines, allocation.declarations);
    lines.push_back("int " + flag + " = " + (sizes ? printer.expr(sizes) : "1") + ";");
    if (!apart.empty())
      append(declarations, wrappedList(flag + " = ", apart, ";", " &&"));
    if (!rowTests.empty())
      append(declarations, declarations.empty() ? rowTests : under(flag, rowTests));
    if (!declarations.empty())
      append(lines, under(flag, declarations));
    if (!dataRows.empty())
      append(lines, under(flag, dataRows));
    if (!allocation.pointers.empty())
      append(lines, under(flag, allocation.statements));
    Guard guard{lines,
                {hidesReason ? "*(volatile int *)&" + flag : flag},
                !definitions.preparation.empty(),
                !sorted.empty() || !allocation.pointers.empty()};
    append(guard.conditions, allocation.pointers);
    return guard;
  }

private:
  struct Range {
    std::string begin, end;
    bool operator==(const Range &) const = default;
  };

  static std::string areApart(const Range &a, const Range &b) {
    return "(" + a.end + " <= " + b.begin + " || " + b.end + " <= " + a.begin + ")";
  }

  void addPair(const Variable *a, const Variable *b) {
    if (hasRows(a) && hasRows(b)) {
      sorted.insert({a, b});
      partners.try_emplace(a);
      partners.try_emplace(b);
    } else if (hasRows(a) || hasRows(b)) {
      partners[hasRows(a) ? a : b].insert(hasRows(a) ? b : a);
      rangeOf(hasRows(a) ? b : a);
    } else {
      const Range &first = rangeOf(a), &second = rangeOf(b);
      if (std::string test = areApart(first, second);
          !std::ranges::count(apart, test) && !std::ranges::count(apart, areApart(second, first)))
        apart.push_back(test);
    }
  }

  std::string text(const isl::pw_aff &value) {
    return printer.expr(arithmetic.narrow(exprOf(value, model.assumed()), model.assumed()));
  }

  static std::string asAddress(const std::string &value) {
    return std::ranges::all_of(value, isdigit) ? value : "(" + Address + ")(" + value + ")";
  }

  /// Of what the first `count` subscripts pick, with none of the members after them.
  std::string sizeOfPart(const Variable *array, size_t count) const {
    return "sizeof " + firstText(*recordsOf(*model.region.function, *array), count);
  }

  /// Where nothing is touched any range will do, as nothing can then conflict with it.
  std::string addressOf(const Variable *array, const std::vector<isl::pw_aff> &subscripts,
                        int beyond) {
    const Shape &shape = model.shapes.at(array);
    std::string result = "(" + Address + ")" + pointerText(*array);
    for (size_t at = 0; at < subscripts.size(); ++at) {
      bool last = at + 1 == subscripts.size();
      std::string term = asAddress(
          text(last ? subscripts[at].add(shape.offset).add_constant(beyond) : subscripts[at]));
      if (term == "0")
        continue;
      size_t rank = array->extents.size();
      result.append(" + ")
          .append(sizeOfPart(array, shape.flattened ? rank : std::min(at + 1, rank)))
          .append(" * ")
          .append(term);
      for (size_t inner = at + 1; rank == 1 && inner < subscripts.size(); ++inner)
        result += " * " + asAddress(text(*shape.extents[inner]));
    }
    return result;
  }

  /// Whether the array's range may take in addresses that the original never computes. Those can
  /// lie below zero, where a range's ends change places.
  bool mayWrap(const Variable *array) const {
    return std::ranges::any_of(model.references, [&](const Reference &each) {
      return each.variable()->root == array->root && !each.exact();
    });
  }

  std::string declared(const std::string &wish, const std::string &value) {
    std::string name = printer.names.fresh(wish);
    declarations.push_back(joined({"const", Address, name, "=", value + ";"}, " "));
    return name;
  }

  /// The addresses of each part of the accesses.
  std::vector<Range> partsOf(const Variable *variable) {
    if (isTable(*variable) && !isBounded(*variable, 0)) {
      auto [first, last] = pointersUsed(model, *variable, Purpose);
      auto cell = [&](const isl::pw_aff &at) {
        return joined({"(", Address, ")", pointerText(*variable), " + sizeof ",
                       firstText(*variable, 1), " * ", asAddress(text(at))},
                      "");
      };
      return {{cell(first), cell(last.add_constant(1))}};
    }
    std::vector<Range> parts;
    if (variable->isArray() && (variable->kind == Variable::Pointer || !isBounded(*variable, 0)))
      for (const Footprint &part : footprintsOf(model, variable, false, Purpose))
        if (Range own{addressOf(variable, part.first, 0), addressOf(variable, part.last, 1)};
            !std::ranges::count(parts, own))
          parts.push_back(own);
    return parts;
  }

  const Range &rangeOf(const Variable *variable) {
    if (auto found = ranges.find(variable); found != ranges.end())
      return found->second;
    const std::string &name = variable->name;
    std::vector<Range> parts = partsOf(variable);
    Range range;
    if (parts.empty()) {
      range.begin = declared(name + "_begin", "(" + Address + ")&" + variable->text());
      range.end = declared(name + "_end", range.begin + " + sizeof " + variable->text());
    }
    for (const Range &part : parts) {
      bool isFirst = range.begin.empty();
      Range own{declared(name + (isFirst ? "_begin" : "_from"), part.begin),
                declared(name + (isFirst ? "_end" : "_to"), part.end)};
      if (mayWrap(variable))
        apart.push_back(own.begin + " <= " + own.end);
      auto better = [&](const char *suffix, const std::string &old, const char *beats,
                        const std::string &next) {
        return declared(name + suffix, joined({next, beats, old, "?", next, ":", old}, " "));
      };
      range = isFirst ? own
                      : Range{better("_begin", range.begin, "<", own.begin),
                              better("_end", range.end, ">", own.end)};
    }
    return ranges[variable] = range;
  }

  const std::string &nameFor(const std::string &wish) {
    auto [at, fresh] = rowNames.try_emplace(wish);
    return fresh ? at->second = printer.names.fresh(wish) : at->second;
  }

  /// Only for fixed text, since a user's name may hold a dollar sign.
  Lines withNames(Lines lines) {
    static const std::regex placeholder(R"(\$(\w+))");
    for (std::string &line : lines) {
      std::string rest = std::exchange(line, "");
      for (std::smatch match; std::regex_search(rest, match, placeholder); rest = match.suffix())
        line.append(match.prefix()).append(nameFor(match[1]));
      line += rest;
    }
    return lines;
  }

  /// Gives `spans` room for all the rows that are sorted.
  Lines allocateSpans() {
    Lines lines, assignments;
    std::vector<std::string> counts;
    for (const Variable *array : sorted) {
      RowBox box = boxOf(model, array, layoutOf(*array).rowRank, Purpose, pool);
      append(lines, declareNamed(box.named, printer));
      append(assignments, assignNamed(model, box.named, arithmetic, printer));
      counts.push_back(countRows(model, box, arithmetic, printer));
    }
    append(lines, assignments);
    append(lines, allocate(nameFor("spans"), "struct " + nameFor("span"), joined(counts, " + "),
                           printer.names));
    return lines;
  }

  Lines testRow(const Variable *array, const RowText &row) {
    Range range{nameFor("row_begin"), nameFor("row_end")};
    auto at = [&](const std::string &record) {
      return "(" + Address + ")" + row.pointer +
             (record == "0" ? ""
                            : " + " + sizeOfPart(array, row.subscripts.size() + 1) + " * " +
                                  asAddress(record));
    };
    Lines lines{"const " + Address + " " + range.begin + " = " + at(row.first) + ";",
                "const " + Address + " " + range.end + " = " + at(row.end) + ";"};
    if (mayWrap(array))
      lines.push_back(flag + " &= " + range.begin + " <= " + range.end + ";");
    for (const Variable *other : partners.at(array))
      lines.push_back(flag + " &= " + areApart(range, ranges.at(other)) + ";");
    if (sorted.contains(array)) {
      rowNames["WRITTEN"] = row.written;
      append(lines, withNames({"$spans[$used].$from = $row_begin;", "$spans[$used].$to = $row_end;",
                               "$spans[$used++].$written = $WRITTEN;"}));
    }
    return lines;
  }

  Lines testRows() {
    Lines start, scans;
    rowNames["FLAG"] = flag;
    if (!sorted.empty()) {
      start = withNames(RowTestStart);
      append(start, allocateSpans());
    }
    // All scans use these names, so they are chosen outside the scope of any.
    if (!partners.empty()) {
      nameFor("row_begin");
      nameFor("row_end");
    }
    for (const auto &entry : partners) {
      Lines scan = scanRows(model, entry.first, false, Purpose, arithmetic, printer,
                            [&](const RowText &row) { return testRow(entry.first, row); });
      bool isLoop = scan.empty() || scan[0].starts_with("for") || scan[0] == "{";
      append(scans, isLoop ? scan : braced("", scan));
    }
    if (sorted.empty())
      return scans;
    start.push_back(flag + " = " + nameFor("spans") + " != 0;");
    append(start, under(flag, scans));
    append(start, withNames(RowTestEnd));
    return start;
  }

  const Model &model;
  HostArithmetic &arithmetic;
  Printer &printer;
  VariablePool pool;
  std::string flag;
  /// What the ranges must satisfy.
  std::vector<std::string> apart;
  std::map<const Variable *, Range> ranges;
  Lines declarations;
  /// Arrays of rows, each with the single ranges that its rows must avoid.
  std::map<const Variable *, VariableSet, ByOrder> partners;
  /// Those whose rows must also avoid other rows.
  VariableSet sorted;
  std::map<std::string, std::string> rowNames;
};

} // namespace

Guard buildGuard(const Model &model, const Allocation &allocation, HostArithmetic &arithmetic,
                 Printer &printer, bool forCall) {
  return GuardBuilder(model, arithmetic, printer).build(allocation, forCall);
}

ExprPtr loadTest(const Model &model, const VariableSet &variables, HostArithmetic &arithmetic) {
  VariableSet anchors;
  auto note = [&](const ExprPtr &e) {
    if (const Variable *anchor =
            e->variable ? anchorOf(*model.region.function, *e->variable) : nullptr)
      anchors.insert(anchor);
  };
  for (const VariableSet *needed : {&variables, &model.sizes})
    for (const Variable *variable : *needed)
      walk(variable->definition ? variable->definition : access(variable), note);
  ExprPtr test;
  isl::set known = model.context;
  for (const Load &load : model.loads) {
    if (!anchors.contains(load.object))
      continue;
    if (load.certain.is_disjoint(known))
      throw unknown(load.where,
                    "'" + load.object->name + "' is used only on a condition, so it " +
                        "cannot be read ahead; copy what the loop needs of it to local variables");
    // Simplifying by a later load's condition could read too early, but not by an earlier one's.
    test = both(test, arithmetic.narrow(conditionOf(load.certain, known), known));
    known = known.intersect(load.certain);
  }
  return test;
}

ExprPtr sizeTest(const Model &model, const VariableSet &variables, HostArithmetic &arithmetic,
                 bool limitsAllSizes) {
  ExprPtr loads = loadTest(model, variables, arithmetic);
  isl::set known = model.context.intersect(sizeLimits(model));
  ExprPtr assumed = arithmetic.narrow(
      conditionOf(model.assumed().intersect(model.declaredRowsHold()), known), model.context);
  // Closed forms compute with every size, and an assumption about 64 bits rests on the limits.
  bool all = limitsAllSizes || !model.region.resolution->variables.empty() ||
             !model.assumptions.empty() || !model.context.is_subset(model.declaredRowsHold());
  return both(both(loads, all ? sizeLimitTest(model.sizes) : arithmetic.limitsUsed()), assumed);
}

std::vector<std::string> pinnedClasses(const Model &model) {
  std::vector<std::string> conditions;
  for (const Variable *variable : model.usage.mentioned)
    for (size_t at = 0; at < variable->path.size() && !variable->object()->implicit; ++at) {
      if (!variable->path[at].ownerBytes || model.usage.declared.contains(variable->object()))
        continue;
      const Variable *owner =
          variableAt(*model.region.function, variable->root, std::span(variable->path).first(at));
      std::string condition = "sizeof " + firstText(*owner, owner->extents.size()) +
                              " == " + std::to_string(variable->path[at].ownerBytes);
      if (!std::ranges::count(conditions, condition))
        conditions.push_back(condition);
    }
  return conditions;
}

} // namespace lw
