#include "codegen/Printer.h"

#include <charconv>
#include <cmath>
#include <cstring>

namespace lw {
namespace {

enum Precedence {
  Assignment = 1,
  Conditional,
  Or,
  And,
  Bitwise,
  Comparison,
  Shift,
  Sum,
  Product,
  Unary,
  Postfix
};

struct Operator {
  const char *symbol;
  Precedence precedence;
};

const Operator *infixOperator(Op op) {
  static const std::map<Op, Operator> operators = {
      {Op::Add, {"+", Sum}},        {Op::Sub, {"-", Sum}},        {Op::Mul, {"*", Product}},
      {Op::Div, {"/", Product}},    {Op::Rem, {"%", Product}},    {Op::Shl, {"<<", Shift}},
      {Op::Shr, {">>", Shift}},     {Op::BitAnd, {"&", Bitwise}}, {Op::BitOr, {"|", Bitwise}},
      {Op::BitXor, {"^", Bitwise}}, {Op::Lt, {"<", Comparison}},  {Op::Le, {"<=", Comparison}},
      {Op::Gt, {">", Comparison}},  {Op::Ge, {">=", Comparison}}, {Op::Eq, {"==", Comparison}},
      {Op::Ne, {"!=", Comparison}}, {Op::And, {"&&", And}},       {Op::Or, {"||", Or}}};
  auto found = operators.find(op);
  return found == operators.end() ? nullptr : &found->second;
}

/// Signed literals have no suffix, so C takes whatever is made of them alone for an int.
bool madeOfLiterals(const ExprPtr &expr) {
  if (expr->op == Op::Negate || expr->op == Op::Complement || expr->op == Op::Select)
    return std::all_of(expr->operands.begin() + (expr->op == Op::Select), expr->operands.end(),
                       madeOfLiterals);
  return expr->op == Op::Integer;
}

bool isBroadcast(const ExprPtr &expr) {
  return expr->op == Op::Lanes && expr->operands.size() == 1;
}

} // namespace

bool isVectorAccess(const Expr &expr) {
  return expr.op == Op::Access && expr.type.lanes > expr.variable->type.lanes;
}

std::string Printer::type(Type type) const {
  if (type.lanes > 1)
    return this->type(type.withLanes(1)) + std::to_string(type.lanes);
  if (type.isReal())
    return type.bits == 32 ? "float" : "double";
  if (dialect == Dialect::HostC && type == IndexType)
    return "lw_index";
  bool openCl = dialect == Dialect::OpenCl;
  std::string base = type.bits == 8    ? "char"
                     : type.bits == 16 ? "short"
                     : type.bits == 32 ? "int"
                     : openCl          ? "long"
                                       : "long long";
  if (type.kind == Type::Unsigned)
    return (openCl ? "u" : "unsigned ") + base;
  return type.bits == 8 && !openCl ? "signed char" : base;
}

std::string Printer::literal(const Expr &expr) const {
  if (expr.op == Op::Real) {
    if (!std::isfinite(expr.real))
      return "(" + type(expr.type) + ")" +
             (std::isnan(expr.real) ? "NAN"
              : expr.real > 0       ? "INFINITY"
                                    : "-INFINITY");
    // The shortest digits that read back as the same value.
    char digits[64];
    char *end = expr.type.bits == 32 ? std::to_chars(digits, digits + 64, float(expr.real)).ptr
                                     : std::to_chars(digits, digits + 64, expr.real).ptr;
    std::string text(digits, end);
    return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") +
           (expr.type.bits == 32 ? "f" : "");
  }
  std::string wide = dialect == Dialect::OpenCl ? "L" : "LL";
  if (expr.type.bits < 32)
    return "(" + type(expr.type) + ")" + std::to_string(expr.integer);
  if (expr.type.kind == Type::Unsigned)
    return std::to_string(uint64_t(expr.integer)) + "u" + (expr.type.bits == 64 ? wide : "");
  // The most negative value has no literal.
  if (expr.integer == (expr.type.bits == 32 ? INT32_MIN : INT64_MIN))
    return std::to_string(expr.integer + 1) + " - 1";
  return std::to_string(expr.integer);
}

std::string Printer::accessText(const Expr &expr) const {
  std::string name = names.of(expr.variable);
  if (isVectorAccess(expr))
    name.insert(0, (expr.variable->kind == Variable::Pointer ? "*(global lw_" : "*(lw_") +
                       type(expr.type) + " *)&");
  for (const ExprPtr &subscript : expr.operands)
    name += "[" + print(subscript, 0) + "]";
  return name;
}

std::string Printer::assignment(const Expr &expr) const {
  const Expr &target = *expr.operands[0], &value = *expr.operands[1];

  const Operator *op = infixOperator(value.op);
  if (op && !isPredicate(value.op) && sameExpr(target, *value.operands[0]))
    return accessText(target) + " " + op->symbol + "= " + print(value.operands[1], Assignment);
  return accessText(target) + " = " + print(expr.operands[1], Assignment);
}

std::string Printer::infix(const Expr &expr) const {
  const Operator &op = *infixOperator(expr.op);
  ExprPtr left = expr.operands[0], right = expr.operands[1];
  // OpenCL widens a scalar beside a vector by itself.
  if (isBroadcast(right) && !isBroadcast(left))
    right = right->operands[0];
  else if (isBroadcast(left) && !isBroadcast(right) && op.precedence != Shift)
    left = left->operands[0];
  // More parentheses than C needs, where compilers would warn of their absence.
  int least = op.precedence == Or                                  ? Bitwise
              : op.precedence == Bitwise || op.precedence == Shift ? Unary
              : op.precedence == Comparison                        ? Shift
                                                                   : op.precedence;
  std::string first = print(left, left->op == expr.op && expr.op == Op::Or ? Or : least);
  if (expr.type == IndexType && madeOfLiterals(left) &&
      (op.precedence == Shift || madeOfLiterals(right)))
    first = "(" + type(expr.type) + ")" + print(left, Unary);
  return first + " " + op.symbol + " " + print(right, std::max(least, op.precedence + 1));
}

std::string Printer::call(const std::string &function,
                          const std::vector<ExprPtr> &arguments) const {
  std::vector<std::string> texts;
  texts.reserve(arguments.size());
  for (const ExprPtr &argument : arguments)
    texts.push_back(print(argument, Assignment));
  return function + "(" + joined(texts, ", ") + ")";
}

std::string Printer::print(const ExprPtr &expr, int outerPrecedence) const {
  auto at = [&](int own, const std::string &text) {
    return own < outerPrecedence ? "(" + text + ")" : text;
  };
  auto &operands = expr->operands;
  auto cast = [&](const std::string &operand) {
    return at(Unary, "(" + type(expr->type) + ")" + operand);
  };
  switch (expr->op) {
  case Op::Integer:
  case Op::Real: {
    std::string text = literal(*expr);
    return at(text.find(' ') != std::string::npos && text[0] == '-' ? Sum : Unary, text);
  }
  case Op::Access:
    if (isVectorAccess(*expr))
      return at(Unary, accessText(*expr));
    return widened.contains(expr->variable) && expr->type != IndexType ? cast(accessText(*expr))
                                                                       : accessText(*expr);
  case Op::Cast:
    if (expr->type == IndexType && widened.contains(operands[0]->variable))
      return names.of(operands[0]->variable);
    return expr->type.lanes > 1 ? call("convert_" + type(expr->type), operands)
                                : cast(print(operands[0], Unary));
  case Op::Negate:
    return at(Unary, "-" + print(operands[0], Postfix));
  case Op::Not:
    return at(Unary, "!" + print(operands[0], Unary));
  case Op::Complement:
    return at(Unary, "~" + print(operands[0], Unary));
  case Op::Select:
    return at(Conditional, print(operands[0], Comparison) + " ? " + print(operands[1], Or) + " : " +
                               print(operands[2], Conditional));
  case Op::Call:
    return call(expr->text, operands);
  case Op::Assign:
    return at(Assignment, assignment(*expr));
  case Op::Min:
  case Op::Max:
    if (dialect == Dialect::C)
      return print(
          operation(Op::Select, expr->type,
                    {binary(expr->op == Op::Min ? Op::Lt : Op::Gt, operands[0], operands[1]),
                     operands[0], operands[1]}),
          outerPrecedence);
    return call(expr->op == Op::Min ? "lw_min" : "lw_max", operands);
  case Op::FloorDiv:
    return call("lw_floor_div", operands);
  case Op::Lanes:
    return at(Unary, call("(" + type(expr->type) + ")", operands));
  case Op::Lane:
    return print(operands[0], Postfix) + ".s" + "0123456789abcdef"[expr->integer];
  default:
    return at(infixOperator(expr->op)->precedence, infix(*expr));
  }
}

std::string Printer::forHeader(const Code &loop, bool declares) const {
  std::string name = names.of(loop.variable), start;
  if (loop.start)
    start = (declares ? type(loop.variable->type) + " " : "") + name + " = " + expr(loop.start);
  std::string step = loop.step == 1    ? "++"
                     : loop.step == -1 ? "--"
                     : loop.step > 0   ? " += " + std::to_string(loop.step)
                                       : " -= " + std::to_string(-loop.step);
  return "for (" + start + "; " + expr(loop.expr) + "; " + name + step + ")";
}

void Printer::governed(const std::string &header, const Codes &body, bool forceBraces, Lines &out) {
  const Codes &contents = body.size() == 1 && body[0].kind == Code::Block ? body[0].body : body;
  bool braces = forceBraces || contents.size() != 1 ||
                (contents[0].kind != Code::Evaluate && contents[0].kind != Code::For) ||
                contents[0].hint != Code::NoHint;
  out.push_back(header + (!braces ? "" : header.empty() ? "{" : " {"));
  names.open();
  append(out, indented(statements(contents)));
  names.close();
  if (braces)
    out.emplace_back("}");
}

void Printer::statement(const Code &code, Lines &out) {
  switch (code.kind) {
  case Code::Block:
    return governed("", code.body, true, out);
  case Code::For:
    names.open();
    if (code.start)
      names.declare(code.variable);
    if (code.hint != Code::NoHint)
      out.emplace_back(code.hint == Code::Unroll
                           ? "#pragma unroll"
                           : "#pragma clang loop vectorize(disable) unroll(disable)");
    governed(forHeader(code, true), code.body, false, out);
    return names.close();
  case Code::If: {
    bool plain =
        code.otherwise.empty() && code.body.size() == 1 && code.body[0].kind == Code::Evaluate;
    governed("if (" + expr(code.expr) + ")", code.body, !plain, out);
    if (!code.otherwise.empty()) {
      out.pop_back();
      governed("} else", code.otherwise, true, out);
    }
    return;
  }
  case Code::Evaluate:
    return out.push_back(expr(code.expr) + ";");
  case Code::Declare: {
    std::string initial = code.expr ? " = " + expr(code.expr) : "";
    std::string text = type(code.variable->type) + " " + names.declare(code.variable);
    if (code.variable->isArray())
      text += "[" + expr(code.variable->extents[0]) + "] __attribute__((aligned(64)))";
    return out.push_back(text + initial + ";");
  }
  case Code::Comment:
    return out.push_back("/* " + code.text + " */");
  case Code::Slot:
    return append(out, slot(code));
  }
}

Lines Printer::statements(const Codes &codes) {
  Lines out;
  for (const Code &code : codes)
    statement(code, out);
  return out;
}

Lines indented(Lines lines, const std::string &indent) {
  for (std::string &line : lines)
    if (!line.empty())
      line.insert(0, indent);
  return lines;
}

void append(Lines &lines, const Lines &more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

std::string joined(const std::vector<std::string> &parts, const std::string &separator) {
  std::string text;
  for (const std::string &part : parts)
    text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

Lines wrappedList(const std::string &head, const std::vector<std::string> &items,
                  const std::string &tail, const std::string &separator) {
  constexpr size_t Width = 90;
  Lines lines{head};
  for (const std::string &item : items) {
    bool first = &item == items.data();
    if (!first && lines.back().size() + item.size() > Width)
      lines.emplace_back("   ");
    lines.back()
        .append(first ? "" : " ")
        .append(item)
        .append(&item == &items.back() ? "" : separator);
  }
  lines.back() += tail;
  return lines;
}

Lines wrapped(const Lines &lines) {
  constexpr size_t Width = 94;
  Lines result;
  for (std::string line : lines) {
    size_t indent = std::min(line.find_first_not_of(' '), line.size()) + 4;
    while (line.size() > Width && line.find_first_of("#\"") == std::string::npos) {
      // After the operator or comma that lies in the fewest brackets, and the last of those.
      size_t cut = 0;
      for (int depth = 0, least = INT32_MAX, at = 0; at < int(Width); ++at) {
        depth += (line[at] == '(' || line[at] == '[') - (line[at] == ')' || line[at] == ']');
        if (at > int(indent) + 16 && line[at] == ' ' && std::strchr(",+-*/=?:&|;", line[at - 1]) &&
            depth <= least) {
          least = depth;
          cut = at;
        }
      }
      if (cut == 0)
        break;
      result.push_back(line.substr(0, cut));
      line.replace(0, cut + 1, indent, ' ');
    }
    result.push_back(line);
  }
  return result;
}

std::string quoted(std::string_view text) {
  std::string literal = "\"";
  for (unsigned char c : text) {
    // Two question marks could start a trigraph.
    if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?'))
      literal += {'\\', char(c)};
    else if (c == '\n')
      literal += "\\n";
    else if (c < ' ' || c > '~')
      literal += {'\\', char('0' + (c >> 6)), char('0' + (c >> 3 & 7)), char('0' + (c & 7))};
    else
      literal += char(c);
  }
  return literal + "\"";
}

} // namespace lw
