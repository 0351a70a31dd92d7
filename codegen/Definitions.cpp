#include "codegen/Definitions.h"
#include "codegen/Support.h"
#include "ir/Path.h"
#include "polyhedral/IslExprs.h"

#include <algorithm>

namespace lw {
namespace {

Reliance::Concern concernOf(const Model &model, bool outlines) {
  return !outlines                              ? Reliance::AnyRewrite
         : hasFloatingPoint(model.region.nodes) ? Reliance::OutliningFloatingPoint
                                                : Reliance::Outlining;
}

/// The region's named constants. Each keeps its name in the new code, or is tested by its value.
VariableSet constantsOf(const Model &model) {
  VariableSet constants = model.folded;
  auto note = [&](const ExprPtr &e) {
    if (e->variable && e->variable->kind == Variable::Constant)
      constants.insert(e->variable);
  };
  for (const Variable *variable : model.usage.mentioned) {
    note(access(variable));
    for (const ExprPtr &extent : variable->object()->writtenExtents)
      walk(extent, note);
  }
  return constants;
}

/// Of one kind, and without what only gives a named constant its value.
std::vector<PlacedReliance> relevant(const Model &model, bool outlines, Reliance::Kind kind) {
  VariableSet constants = constantsOf(model);
  std::vector<PlacedReliance> found;
  for (PlacedReliance each : reliancesOf(model.region, concernOf(model, outlines))) {
    Reliance &own = each.reliance;
    auto isConstant = [&](const std::string &name) {
      // Nothing is concluded from a constant in a test around the region.
      if (!model.region.span().contains(each.where))
        return std::ranges::any_of(model.region.function->variables, [&](const Variable &variable) {
          return variable.kind == Variable::Constant && variable.name == name;
        });
      return std::ranges::count(constants, name, &Variable::name) > 0;
    };
    if (own.kind == kind && !isConstant(own.name) && std::ranges::none_of(own.within, isConstant) &&
        std::ranges::none_of(found, [&](const PlacedReliance &known) {
          return known.reliance.name == own.name && known.reliance.text == own.text &&
                 known.reliance.arguments == own.arguments;
        }))
      found.push_back(each);
  }
  return found;
}

/// Tells sets of definitions apart, in the names of the macros that test them.
std::string digestOf(const std::vector<PlacedReliance> &macros) {
  std::string all;
  for (auto &[where, macro] : macros)
    all += joined({macro.name, macro.text, macro.arguments, ""}, "\n");
  return std::to_string(std::hash<std::string>()(all) % 1'000'000'000'000);
}

/// A macro is compared with a twin that has the old body. The user's compiler expands both, so the
/// macros inside them count for nothing here.
DefinitionTest testPreprocessing(const Model &model, bool outlines, bool canShare) {
  Lines twins, branches, comparisons;
  for (auto &[where, condition] : relevant(model, outlines, Reliance::Condition))
    append(branches, {(branches.empty() ? "#if !(" : "#elif !(") + condition.text + ")",
                      "#define LW_AS_READ 0"});
  std::vector<PlacedReliance> macros = relevant(model, outlines, Reliance::Macro);
  // An #if must be tested where the nest is, but a macro expands there wherever it is defined.
  bool isShared = canShare && branches.empty();
  std::string suffix = isShared ? "_" + digestOf(macros) : "", name = "LW_AS_READ" + suffix;
  for (auto &[where, macro] : macros) {
    std::string twin = "LW_WAS_" + macro.name + suffix, definition = "#define " + twin + macro.text;
    if (!std::ranges::count(twins, definition))
      append(twins, {"#undef " + twin, definition});
    comparisons.push_back(joined(
        {"  LW_ALIKE((", macro.name, macro.arguments, "), (", twin, macro.arguments, ")) && \\"},
        ""));
  }
  if (branches.empty() && twins.empty())
    return {};
  Lines lines{"/* The new loops were proved for these definitions only. */", "#undef " + name};
  if (!twins.empty())
    append(lines, {"#define LW_TEXT(lw_x) #lw_x",
                   "#define LW_ALIKE(lw_a, lw_b) !__builtin_strcmp(LW_TEXT(lw_a), LW_TEXT(lw_b))"});
  append(lines, twins);
  append(lines, branches);
  if (!branches.empty())
    lines.emplace_back("#else");
  lines.emplace_back("#define " + name + (twins.empty() ? " 1" : " ( \\"));
  append(lines, comparisons);
  if (!twins.empty())
    lines.back().replace(lines.back().rfind(" &&"), std::string::npos, ")");
  if (!branches.empty())
    lines.emplace_back("#endif");
  return {lines, access(spelledSize(*model.region.function, name, name)), isShared};
}

} // namespace

void checkSettings(const Model &model, bool outlines) {
  for (auto &[where, obstacle] : relevant(model, outlines, Reliance::Obstacle))
    throw unknown(where, obstacle.text);
  if (model.mayOverflow)
    throw unknown(*model.mayOverflow,
                  "under -ftrapv this may end the program, which fixes the order");
}

DefinitionTest testDefinitions(const Model &model, bool outlines, bool canShare) {
  DefinitionTest test = testPreprocessing(model, outlines, canShare);
  for (auto &[where, link] : relevant(model, outlines, Reliance::Linked))
    test.holds = both(test.holds, helperCall(link.text + "_is_linked"));
  return test;
}

/// The marker is null unless the callee's file was compiled as it was read. The symbol differs from
/// it if the linker or the loader has put another function in its place.
std::vector<Lines> linkTests(const Region &region) {
  std::vector<Lines> pieces;
  for (auto &[where, link] : reliancesOf(region, Reliance::Outlining)) {
    if (link.kind != Reliance::Linked)
      continue;
    const std::string &marker = link.text, test = marker + "_is_linked";
    Lines piece{"#ifndef " + test,
                joined({"#define", test, test}, " "),
                joined({"extern void ", marker, "(void) __asm__(", quoted(marker),
                        ") __attribute__((__weak__, __visibility__(\"hidden\")));"},
                       ""),
                joined({"static void ", marker, "_used(void) __attribute__((__weakref__(",
                        quoted(link.name), ")));"},
                       ""),
                "static __inline__ __attribute__((__unused__)) int " + test + "(void) {",
                "  void (*volatile lw_read)(void) = " + marker + ";",
                "  return lw_read && lw_read == " + marker + "_used;",
                "}",
                "#endif"};
    if (!std::ranges::count(pieces, piece))
      pieces.push_back(piece);
  }
  return pieces;
}

Lines markDefinitions(const SourceFile &file) {
  if (file.marks.empty())
    return {};
  Lines lines;
  for (const std::string &condition :
       std::set(file.markConditions.begin(), file.markConditions.end()))
    append(lines, {"#if !(" + condition + ")", "#define LW_READ_OTHERWISE", "#endif"});
  lines.emplace_back("#ifndef LW_READ_OTHERWISE");
  for (auto &[symbol, marker] : file.marks)
    lines.push_back(joined({"extern void ", marker, "(void) __asm__(", quoted(marker),
                            ") __attribute__((__weak__, __visibility__(\"hidden\"), __alias__(",
                            quoted(symbol), ")));"},
                           ""));
  lines.emplace_back("#endif");
  return lines;
}

std::string isOfType(const Function &function, const std::string &value, Type type) {
  std::string test = "sizeof " + value + " == " + std::to_string(type.bytes());
  // A template's other instantiations compile this too, with types that have no arithmetic.
  if (!function.instanceTest.empty())
    return type.bits < 32
               ? test
               : joined({test, type.isReal() ? " && " : " && !", "__is_same(const __typeof__(",
                         value, "), const ", type.bits == 32 ? "float)" : "double)"},
                        "");
  // The sum of an integer and a floating number is as large as the floating one.
  if (type.bits == 32)
    test += " && sizeof(" + value + " + (__INT64_TYPE__)0) == " + (type.isReal() ? "4" : "8");
  if (type.bits == 64)
    test += " && sizeof(" + value + " + (float)0) == " + (type.isReal() ? "8" : "4");
  return test;
}

std::vector<std::string> pinnedTypes(const Model &model) {
  std::vector<std::string> conditions;
  for (auto &[where, constant] : relevant(model, true, Reliance::Constant))
    conditions.push_back(constant.text);
  std::vector<PlacedReliance> settings = reliancesOf(model.region, Reliance::Outlining);
  for (const Variable *constant : constantsOf(model)) {
    if (std::ranges::none_of(settings, [&](const PlacedReliance &each) {
          return each.reliance.name == constant->name ||
                 std::ranges::count(each.reliance.within, constant->name);
        }))
      continue;
    std::string value = "(" + constant->text() + ")";
    conditions.push_back(isOfType(*model.region.function, value, constant->type));
    if (constant->type.isReal() && constant->typeName.empty())
      conditions.push_back("__builtin_constant_p" + value);
    else if (!constant->type.isReal() && constant->type.bits >= IntType.bits)
      conditions.push_back("0 * " + value +
                           (constant->type.kind == Type::Signed ? " - 1 < 1" : " - 1 > 1"));
  }
  return conditions;
}

} // namespace lw
