#include "tools/verify/Driver.h"
#include "codegen/Printer.h"
#include "ir/Path.h"

#include <llvm/Support/FormatVariadic.h>

#include <cstring>
#include <sstream>

namespace lw::verification {
namespace {

using llvm::formatv;

class DriverWriter {
public:
  explicit DriverWriter(const Memory &memory)
      : memory(memory), signature(*memory.function.signature) {}

  /// Each parameter opens a block: C89 wants declarations first, and the type of a later parameter
  /// may need the value of an earlier one.
  std::string write() {
    lines = {"#define this lw_this", "void lw_drive(void) {"};
    if (signature.canBeHidden)
      lines.push_back(formatv("__typeof__({0}) *lw_callee = {0};", signature.callee));
    for (const std::string &name : signature.namespaces)
      lines.push_back("using namespace " + name + ";");
    for (const Part *global : memory.globals)
      if (!global->isNeighbour)
        setUp(*global);
    std::vector<std::string> arguments;
    for (const Part *part : memory.parameters) {
      declare(*part);
      setUp(*part);
      if (part->name != "this")
        arguments.push_back(part->name);
    }
    for (size_t at = 0; at < memory.sizes.size(); ++at)
      if (const Size &size = memory.sizes[at]; size.end)
        lines.push_back(formatv("{0} = {1} + lw_size({2});", size.end->name, size.start->name, at));
      else
        setSize(at);

    std::string call = (signature.canBeHidden ? "lw_callee" : signature.callee) + "(" +
                       joined(arguments, ", ") + ")";
    append(lines,
           {"lw_before_call();", "{",
            !memory.result ? call + ";" : "__typeof__(" + call + ") lw_result = " + call + ";",
            "lw_after_call();"});
    if (memory.result)
      lines.push_back(formatv(signature.returnsRange
                                  ? "for (auto lw_each : lw_result) LW_VISIT({0}, lw_each);"
                                  : "LW_VISIT({0}, lw_result);",
                              memory.result->id));
    for (const auto *roots : {&memory.globals, &memory.parameters})
      for (const Part *root : *roots)
        visit(*root, {}, false);
    lines.emplace_back(memory.parameters.size() + 2, '}');
    return joined(lines, "\n") + "\n";
  }

private:
  void declare(const Part &part) {
    const Signature::Parameter &parameter = *part.parameter;
    if (parameter.boxedType.empty())
      lines.push_back(
          formatv("{{ {0}; lw_clear(&{1}, sizeof {1});", parameter.declaration, part.name));
    else
      lines.push_back(
          formatv("{{ __typeof__({0}) {1}{2} = {3}(__typeof__({0}) *)lw_block({4}, sizeof({0}));",
                  parameter.boxedType, part.name == "this" ? "*" : "&", part.name,
                  part.name == "this" ? "" : "*", part.id));
  }

  void setUp(const Part &root) {
    visit(root, {}, true);
    for (size_t at = 0; at < memory.sizes.size(); ++at)
      if (memory.sizes[at].part == &root)
        setSize(at);
  }

  /// A container has its size from its elements.
  void setSize(size_t at) {
    if (const Variable &size = *memory.sizes[at].variable; !isQuery(size))
      lines.push_back(formatv("lw_set_size({0}, &{1}, sizeof {1});", at, size.text()));
  }

  void visit(const Part &part, std::vector<std::string> subscripts, bool beforeCall) {
    if (part.isElements()) {
      std::string holder = part.parent->text(subscripts);
      if (beforeCall && (part.kind != Part::Declared || !part.parent->parent))
        lines.push_back(formatv(part.kind == Part::Pointed     ? "lw_attach({0}, &{1});"
                                : part.kind == Part::Contained ? "lw_hold({0}, {1}, 0);"
                                                               : "lw_anchor({0}, &{1});",
                                part.id, holder));
      if (!beforeCall && part.kind == Part::Contained)
        lines.push_back(formatv("lw_check_length({0}, {1}.size(), {2});", part.id, holder,
                                lw::quoted(part.name)));
      subscripts.push_back("lw_at" + std::to_string(subscripts.size()));
      lines.push_back(formatv("{{ long {0} = lw_first({1}), {0}_end = lw_end({1}); "
                              "for (; {0} < {0}_end; ++{0}) {{",
                              subscripts.back(), part.id));
    }
    if (part.number)
      lines.push_back(formatv("LW_VISIT({0}, {1});", part.id, part.text(subscripts)));
    for (const Part *child : part.children)
      visit(*child, subscripts, beforeCall);
    if (part.isElements())
      lines.emplace_back("}}");
  }

  const Memory &memory;
  const Signature &signature;
  Lines lines;
};

struct Values {
  long double low = 0, high = 0;
  /// The share of them that are special ones instead.
  double special = 0;
};

/// Integers are small, so that their sums and products seldom overflow. A real scalar is often a
/// rate, which must be small for repeated steps to stay finite.
Values valuesFor(const Memory &memory, const Part &part, const Case &call, const Givens &givens) {
  bool isScalar = part.number->kind == Variable::Scalar, bothSigns = call.data == Case::BothSigns;
  Type type = part.number->type;
  double special = call.data == Case::Special ? 0.6 : 0;
  if (auto given = givens.find(part.number->name); given != givens.end() && isScalar)
    return {given->second, given->second};
  if (type.isReal())
    return isScalar ? Values{0.05, 0.15, special} : Values{bothSigns ? -1 : 0.1, 1, special};
  auto fitting = [&](int64_t value) -> long double {
    return std::min(value, toInteger(largest(type)).value_or(value));
  };
  if (const std::vector<int64_t> &sizes = call.extents.sizes; part.followsSizes && !sizes.empty())
    return {fitting(std::ranges::max(sizes)), fitting(std::ranges::max(sizes))};
  if (int64_t highest = call.extents.indexLimit - 1; memory.indexesByData)
    return {bothSigns || highest == 0 ? 0.0L : 1.0L, fitting(highest)};
  if (call.data == Case::Tiny)
    return {isScalar ? 1.0L : 0.0L, 1};
  if (!bothSigns)
    return {1, 19, special};
  return type.kind == Type::Signed ? Values{-9, 19} : Values{0, isScalar ? 19.0L : 255.0L};
}

/// A factorisation of a random matrix soon divides by nearly zero, or takes the root of a negative
/// number. A large diagonal keeps it finite.
int64_t diagonalRowOf(const Memory &memory, const Part &part, const Case &call) {
  if (!part.isElements() || !part.number || !part.number->type.isReal() || !memory.divides ||
      call.data != Case::Positive)
    return 0;
  const Extents::Subscripts &own = call.extents.parts[part.id];
  return part.dimensions().size() == 2 ? own.visited.length() : own.flatRow;
}

template <class Number> long double load(const char *bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

} // namespace

std::string driverText(const Memory &memory) {
  return DriverWriter(memory).write();
}

/// The seed, the earlier calls and three counts; the sizes; the special values; and for each part
/// the first members of support.c's `struct part`.
std::string caseText(const Memory &memory, const Case &call, const Givens &givens,
                     const std::vector<double> &constants, Recorded recorded) {
  std::vector<double> special{0, 0, 1};
  for (double constant : constants)
    special.insert(special.end(), {constant, constant, constant - 1, constant + 1});
  int64_t shift = call.offset * call.numberBytes;
  auto bytesOf = [&](const Part &part, int64_t offset) {
    const Extents::Subscripts &own = call.extents.parts[part.id];
    return Interval{offset + own.allocated.low * own.elementBytes,
                    offset + (own.allocated.high + 1) * own.elementBytes + own.spareBytes};
  };
  std::ostringstream text;
  text.precision(std::numeric_limits<long double>::max_digits10);
  text << call.seed << " " << call.earlierCalls << " " << memory.sizes.size() << " "
       << special.size() << " " << memory.parts.size() << "\n";
  for (int64_t size : call.extents.sizes)
    text << size << "\n";
  for (double value : special)
    text << value << "\n";
  for (const Part &part : memory.parts) {
    bool shares = call.first != call.second && (&part == call.first || &part == call.second);
    Interval block =
        shares ? bytesOf(*call.first, 0).with(bytesOf(*call.second, shift)) : bytesOf(part, 0);
    Interval visited = call.extents.parts[part.id].visited;
    Values values = part.number ? valuesFor(memory, part, call, givens) : Values();
    text << visited.low << " " << visited.high + 1 << " " << -block.low << " " << block.high << " "
         << (shares ? call.first->id : -1) << " " << (&part == call.second ? shift : 0) << " "
         << (&part == call.first && !shares) << " " << (part.number && part.number->type.isReal())
         << " " << (part.number && (part.isWritten || recorded == Recorded::Everything)) << " "
         << values.low << " " << values.high << " " << values.special << " "
         << diagonalRowOf(memory, part, call) << "\n";
  }
  return text.str();
}

/// For each part the bytes of one number, the bytes of all, and those. Then the rounds' seconds.
std::optional<Results> Results::from(const Memory &memory, std::string contents) {
  Results results;
  size_t at = 0;
  for (size_t count = 0; count < memory.parts.size(); ++count) {
    uint64_t header[2];
    if (at + sizeof header > contents.size())
      return std::nullopt;
    std::memcpy(header, &contents[at], sizeof header);
    results.parts.push_back({at + sizeof header, header[0], header[1]});
    at += sizeof header + header[1];
  }
  for (; at + sizeof(double) <= contents.size(); at += sizeof(double))
    results.seconds.push_back(double(load<double>(&contents[at])));
  results.contents = std::move(contents);
  return results.seconds.empty() ? std::nullopt : std::optional(std::move(results));
}

size_t Results::countOf(const Part &part) const {
  return parts[part.id].bytes ? parts[part.id].bytes / parts[part.id].numberBytes : 0;
}

std::string_view Results::bytesOf(const Part &part) const {
  return std::string_view(contents).substr(parts[part.id].start, parts[part.id].bytes);
}

long double Results::value(const Part &part, size_t at) const {
  size_t bytes = parts[part.id].numberBytes;
  const char *number = bytesOf(part).data() + at * bytes;
  Type::Kind kind = part.number->type.kind;
  if (kind == Type::Real && bytes >= sizeof(float))
    return bytes == sizeof(float)    ? load<float>(number)
           : bytes == sizeof(double) ? load<double>(number)
                                     : load<long double>(number);
  if (kind == Type::Signed)
    return bytes == 1   ? load<int8_t>(number)
           : bytes == 2 ? load<int16_t>(number)
           : bytes == 4 ? load<int32_t>(number)
                        : load<int64_t>(number);
  return bytes == 1   ? load<uint8_t>(number)
         : bytes == 2 ? load<uint16_t>(number)
         : bytes == 4 ? load<uint32_t>(number)
                      : load<uint64_t>(number);
}

} // namespace lw::verification
