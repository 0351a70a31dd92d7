#include "codegen/threads/VectorMacros.h"
#include "codegen/kernels/MaskedLanes.h"
#include "ir/MathFunctions.h"

namespace lw {
namespace {

std::string macroFor(const Expr &call) {
  return ExprPrinter(Dialect::VectorC).type(call.type) + "_" + call.text;
}

/// The last branch of a function's macro, and its end.
Lines laneByLaneDefinition(const Expr &call) {
  Lines parameters{"lw_x", "lw_y"};
  parameters.resize(call.operands.size());
  Lines lines{"#else",
              joined({"#define ", macroFor(call), "(", joined(parameters, ", "),
                      ") (__extension__(", ExprPrinter(Dialect::VectorC).type(call.type), "){ \\"},
                     "")};
  for (int lane = 0; lane < call.type.lanes; ++lane) {
    Lines arguments;
    for (const std::string &parameter : parameters)
      arguments.push_back("(" + parameter + ")[" + std::to_string(lane) + "]");
    lines.push_back(joined({"  __builtin_", call.text, call.type.bits == 32 ? "f(" : "(",
                            joined(arguments, ", "), lane + 1 < call.type.lanes ? "), \\" : ")})"},
                           ""));
  }
  append(lines, {"#endif", "#endif", ""});
  return lines;
}

/// Compilers keep calls of `sqrt` scalar for the sake of errno, and GCC has no portable way round.
/// The kernel sets errno at its end.
Lines squareRootMacro(const Expr &call) {
  Type vector = call.type;
  std::string name = macroFor(call);
  std::string define = "#define " + name + "(lw_x) ";
  Lines lines{"#ifndef " + name, "#if defined __clang__ && __clang_major__ >= 18",
              define + "__builtin_elementwise_sqrt(lw_x)"};
  static const std::map<int, std::pair<const char *, const char *>> x86 = {
      {16, {"__SSE2__", "(lw_x)"}},
      {32, {"__AVX__", "256(lw_x)"}},
      {64, {"__AVX512F__", "512_mask(lw_x, lw_x, -1, 4)"}}};
  if (auto found = x86.find(vector.lanes * vector.bytes()); found != x86.end())
    append(lines,
           {std::string("#elif !defined __clang__ && defined ") + found->second.first,
            define + (vector.bits == 32 ? "__builtin_ia32_sqrtps" : "__builtin_ia32_sqrtpd") +
                found->second.second});
  append(lines, laneByLaneDefinition(call));
  return lines;
}

/// glibc names its vector functions as the x86-64 vector ABI says, as in `_ZGVdN4v_exp`.
Lines libraryMacro(const Expr &call) {
  static const std::map<int, std::pair<const char *, const char *>> x86 = {
      {16, {"__SSE2__", "b"}}, {32, {"__AVX2__", "d"}}, {64, {"__AVX512F__", "e"}}};
  Type vector = call.type;
  int bytes = vector.lanes * vector.bytes();
  std::string name = macroFor(call), type = name + "_type";
  Lines lines{"#ifndef " + name, "#if 0"};
  if (auto found = x86.find(bytes); found != x86.end()) {
    std::string symbol = joined({"_ZGV", found->second.second, "N", std::to_string(vector.lanes),
                                 std::string(call.operands.size(), 'v'), "_", call.text,
                                 vector.bits == 32 ? "f" : ""},
                                "");
    lines.pop_back();
    append(lines, {joined({"#if defined __FAST_MATH__ && defined __x86_64__ && defined",
                           found->second.first, "&& \\"},
                          " "),
                   "    defined __GLIBC__ && __GLIBC__ * 100 + __GLIBC_MINOR__ >= " +
                       std::to_string(200 + functionOf(call).inLibmvecSince),
                   joined({"typedef ", ExprPrinter().type(vector.withLanes(1)), " ", type,
                           " __attribute__((__vector_size__(", std::to_string(bytes), ")));"},
                          ""),
                   joined({"extern ", type, " ", name, "(",
                           joined(Lines(call.operands.size(), type), ", "), ")"},
                          ""),
                   "    __asm__(" + quoted(symbol) + ") __attribute__((__const__));",
                   joined({"#define", name, name}, " ")});
  }
  append(lines, laneByLaneDefinition(call));
  return lines;
}

/// The operand's bits as a vector of `lane`.
std::string castTo(const char *lane, int bytes, const char *operand) {
  return joined(
      {"(", lane, " __attribute__((__vector_size__(", std::to_string(bytes), "))))(", operand, ")"},
      "");
}

/// The bit mask that AVX-512 makes of a vector of 16 ints.
std::string bitsOf(const std::string &ints) {
  return joined({"__builtin_ia32_cmpd512_mask(", ints, ", ", ints, " ^ ", ints, ", 4, 0xffff)"},
                "");
}

/// x86's instructions for floats serve for all types, as they only move bits.
Lines maskedAccessMacros(Type vector) {
  int bytes = vector.lanes * vector.bytes();
  std::string type = ExprPrinter(Dialect::VectorC).type(vector),
              load = "#define " + maskedLoadHelper(vector) + "(lw_p, lw_m) ",
              store = "#define " + maskedStoreHelper(vector) + "(lw_p, lw_m, lw_x) ",
              mask = castTo("int", bytes, "lw_m"), value = castTo("float", bytes, "lw_x"),
              wide = bytes == 32 ? "256" : "";
  Lines lines{"#ifndef " + maskedLoadHelper(vector)};
  if (bytes == 64)
    append(lines,
           {"#ifdef __AVX512F__",
            joined({load, "((", type,
                    ")__builtin_ia32_loadups512_mask((const float *)(const void *)(lw_p), \\"},
                   ""),
            joined({"  ", castTo("float", bytes, "(lw_m) ^ (lw_m)"), ", ", bitsOf(mask), "))"}, ""),
            store + "__builtin_ia32_storeups512_mask((float *)(void *)(lw_p), \\",
            joined({"  ", value, ", ", bitsOf(mask), ")"}, "")});
  else if (std::string floats =
               "float __attribute__((__vector_size__(" + std::to_string(bytes) + ")))";
           bytes >= 16)
    append(lines, {"#ifdef __AVX__",
                   joined({load, "((", type, ")__builtin_ia32_maskloadps", wide, "( \\"}, ""),
                   joined({"  (const ", floats, " *)(const void *)(lw_p), ", mask, "))"}, ""),
                   joined({store, "__builtin_ia32_maskstoreps", wide, "( \\"}, ""),
                   joined({"  (", floats, " *)(void *)(lw_p), ", mask, ", ", value, ")"}, "")});
  else
    lines.emplace_back("#if 0");
  Lines loads{load + "(__extension__(" + type + "){ \\"}, stores{store + "( \\"};
  for (int lane = 0; lane < vector.lanes; ++lane) {
    std::string at = "[" + std::to_string(lane) + "]";
    bool isLast = lane + 1 == vector.lanes;
    loads.push_back(joined({"  (lw_m)", at, " ? (lw_p)", at, " : 0", isLast ? "})" : ", \\"}, ""));
    stores.push_back(joined({"  (lw_m)", at, " ? (void)((lw_p)", at, " = (lw_x)", at, ") : (void)0",
                             isLast ? ")" : ", \\"},
                            ""));
  }
  lines.emplace_back("#else");
  append(lines, loads);
  append(lines, stores);
  append(lines, {"#endif", "#endif", ""});
  return lines;
}

Lines anyLaneMacro(Type mask) {
  std::string name = anyLaneHelper(mask), define = "#define " + name + "(lw_x) ";
  int bytes = mask.lanes * mask.bytes();
  auto as = [&](const char *lane) { return castTo(lane, bytes, "lw_x"); };
  const std::map<int, std::pair<const char *, std::string>> x86 = {
      {16, {"__SSE2__", "__builtin_ia32_movmskps(" + as("float") + ")"}},
      {32, {"__AVX__", "__builtin_ia32_movmskps256(" + as("float") + ")"}},
      {64, {"__AVX512F__", bitsOf(as("int"))}}};
  std::vector<std::string> each(mask.lanes);
  for (int lane = 0; lane < mask.lanes; ++lane)
    each[lane] = "(lw_x)[" + std::to_string(lane) + "]";
  Lines lines{define + "((" + joined(each, " | ") + ") != 0)"};
  if (auto found = x86.find(bytes); found != x86.end())
    lines = {std::string("#ifdef ") + found->second.first, define + found->second.second, "#else",
             lines[0], "#endif"};
  lines.insert(lines.begin(), "#ifndef " + name);
  append(lines, {"#endif", ""});
  return lines;
}

} // namespace

Lines vectorMacros(const Codes &spelled) {
  std::set<Lines> macros;
  walk(spelled, [&](const Code &code) {
    walk(code.expr, [&](const ExprPtr &e) {
      if (e->op == Op::Call && e->type.lanes > 1)
        macros.insert(functionOf(*e).inLibmvecSince ? libraryMacro(*e) : squareRootMacro(*e));
      if (e->op == Op::Helper && e->operands.size() == 1 && e->operands[0]->type.lanes > 1)
        macros.insert(anyLaneMacro(e->operands[0]->type));
      if (e->op == Op::Helper && !e->operands.empty() && e->operands[0]->op == Op::Address)
        macros.insert(maskedAccessMacros(e->type.lanes > 1 ? e->type : e->operands.back()->type));
    });
  });
  Lines lines;
  for (const Lines &macro : macros)
    append(lines, macro);
  return lines;
}

} // namespace lw
