#include "codegen/rewrite/NestText.h"
#include "codegen/Support.h"

#include <algorithm>

namespace lw {
namespace {

/// Whether the nodes hold a `continue` of a loop around them.
bool continues(const Nodes &nodes) {
  return std::ranges::any_of(nodes, [](const Node *node) {
    return node->continues || (node->kind != Node::Loop && continues(node->children));
  });
}

class NestWriter {
public:
  NestWriter(const SourceFile &file, const Model &model, const Constraints &constraints,
             const LegalPlan &legal, const UnitVariables &variables, Printer &printer)
      : file(file), model(model), constraints(constraints), legal(legal), variables(variables),
        plan(legal.plan()), printer(printer), root(*model.region.nodes.front()),
        layout(layoutAt(file, root.span)) {}

  NestText write(const Codes &loops) {
    bool hasIf = false;
    walk(loops, [&](const Code &code) { hasIf |= code.kind == Code::If; });
    std::optional<Lines> inPlace = replaceHeaders(loops);
    if (!inPlace)
      collectComments();
    return {inPlace ? *inPlace : print(loops), inPlace && !hasIf};
  }

private:
  /// A counter that later code reads must keep its value if the old loops would not have reached
  /// it, so the new loops count with a copy.
  bool declaresCounter(const Node &loop) const {
    return model.usage.declared.contains(loop.variable) || !model.region.deadAfter(loop.variable);
  }

  std::string counterType(const Node &loop) const {
    return declaresCounter(loop) ? loop.variable->typeName + " " : "";
  }

  /// The variables from outside a parallel loop that each thread needs its own of.
  std::string privateClauses(const Code &loop) const {
    VariableSet own, copiedIn;
    walk(loop.body, [&](const Code &code) {
      if (code.kind != Code::Slot)
        return;
      const Unit &unit = plan.units[code.slot];
      own.merge(usageOf(unit.nodes).counters);
      for (const Node *source : unit.loops)
        if (!declaresCounter(*source) && !std::ranges::count(counting, source->variable))
          own.insert(source->variable);
    });
    for (size_t at = 0; at < constraints.privates.size(); ++at)
      walk(*loop.loop, [&](const PlanNode &node) {
        if (&node == legal.placements()[at].scope)
          (constraints.privates[at].writtenAt ? copiedIn : own)
              .insert(constraints.privates[at].variable->object());
      });
    auto clause = [&](const std::string &word, const VariableSet &listed) {
      std::vector<std::string> names;
      for (const Variable *variable : listed)
        if (!model.usage.declared.contains(variable) && variable != loop.variable)
          names.push_back(variable->text());
      return names.empty() ? "" : " " + word + "(" + joined(names, ", ") + ")";
    };
    return clause("private", own) + clause("firstprivate", copiedIn);
  }

  /// The lines that start a For or an If. `leave` must follow when its body is done.
  Lines enter(const Code &code) {
    printer.names.open();
    counting.push_back(code.variable);
    if (code.kind == Code::If)
      return {"if (" + printer.expr(code.expr) + ")"};
    Lines lines;
    if (code.loop->role() == PlanNode::Parallel) {
      lines = sharedLoopPragmas(hasFloatingPoint(model.region.nodes) ? "!LW_TRAPS" : "1",
                                privateClauses(code) + variables.reductionClauses(*code.loop),
                                printer.c89);
    }
    const Node &origin = *code.loop->header().origin;
    if (code.variable != origin.variable)
      printer.names.bind(code.variable,
                         printer.names.fresh(code.variable->name +
                                             (code.loop->header().tileLevel > 0 ? "" : "_index")));
    std::string type = declaredType(code);
    if (!type.empty() && printer.c89)
      lines.insert(lines.begin(), std::exchange(type, "") + printer.names.of(code.variable) + ";");
    if (opensBlock(code))
      lines.insert(lines.begin(), "{");
    if (code.text.empty()) {
      lines.push_back(printer.forHeader(code, false).insert(std::size("for (") - 1, type));
      return lines;
    }
    Lines header = linesOf(file, origin.header);
    if (std::string &first =
            *std::ranges::find_if(header, [](auto &line) { return line.find('(') != line.npos; });
        !origin.declaresCounter)
      first.insert(first.find('(') + 1, type);
    append(lines, header);
    return lines;
  }

  /// With a space after it; empty unless the code is a loop that declares its counter.
  std::string declaredType(const Code &code) const {
    if (code.kind != Code::For)
      return "";
    const Node &origin = *code.loop->header().origin;
    return code.variable == origin.variable ? counterType(origin)
                                            : printer.type(code.variable->type) + " ";
  }

  /// C89 declares nothing in a loop's header.
  bool opensBlock(const Code &code) const {
    return printer.c89 && code.kind == Code::For &&
           (!declaredType(code).empty() || code.loop->role() == PlanNode::Parallel);
  }

  void leave() {
    counting.pop_back();
    printer.names.close();
  }

  /// Gives the counters that the unit's text reads their values.
  Lines bindings(const Code &slot) const {
    const Unit &unit = plan.units[slot.slot];
    VariableSet read = textUsageOf(unit).mentioned;
    Lines lines;
    for (size_t at = 0; at < unit.loops.size(); ++at)
      if (const Node &loop = *unit.loops[at];
          slot.arguments[at] && read.contains(loop.variable) && !loop.variable->implicit)
        lines.insert(declaresCounter(loop) ? lines.begin() : lines.end(),
                     counterType(loop) + loop.variable->text() + " = " +
                         printer.expr(slot.arguments[at]) + ";");
    return lines;
  }

  std::optional<Lines> replaceHeaders(const Codes &loops) {
    if (plan.units.size() != 1 || model.region.nodes.size() != 1)
      return std::nullopt;
    const Unit &unit = plan.units.front();
    std::vector<const Code *> chain;
    for (const Codes *level = &loops; level->size() == 1 && level->front().otherwise.empty();
         level = &level->front().body)
      chain.push_back(&level->front());
    // All the old text stays, so all of it must belong to the unit.
    size_t siblings = unit.nodes.size();
    for (const Node *node = unit.nodes.front()->parent; node != root.parent; node = node->parent)
      if (node->kind == Node::If || (node->kind == Node::Loop && !node->header.line) ||
          node->children.size() != std::exchange(siblings, 1))
        return std::nullopt;
    if (chain.size() <= unit.loops.size() || chain.back()->kind != Code::Slot)
      return std::nullopt;
    if (!variables.before(*chain.back()).empty() ||
        (printer.c89 && !bindings(*chain.back()).empty()) ||
        std::ranges::any_of(chain, [&](auto *code) { return opensBlock(*code); }))
      return std::nullopt;

    // Loops beyond the old number go in front, and push the old text in.
    size_t extra = chain.size() - 1 - unit.loops.size();
    Lines result;
    std::string pushedIn;
    std::vector<Edit> edits;
    for (size_t at = 0; at + 1 < chain.size(); ++at) {
      Lines opening = enter(*chain[at]);
      if (at < extra) {
        append(result, indented(opening, pushedIn));
        pushedIn += layout.level;
        continue;
      }
      Span header = unit.loops[at - extra]->header;
      Layout there = layoutAt(file, header);
      bool midLine = header.column > there.indent.size() + 1 && opening[0].starts_with('#');
      edits.push_back(
          {header.begin, header.end,
           (midLine && at > extra ? there.newline + there.indent : "") + placed(opening, there)});
    }
    bindInBody(*unit.loops.back(), bindings(*chain.back()), edits);
    std::for_each(chain.begin() + 1, chain.end(), [&](const Code *) { leave(); });

    SourceFile edited{.text =
                          applyEdits(std::string_view(file.text).substr(0, root.span.end), edits)};
    append(result,
           indented(linesOf(edited, {root.span.begin, unsigned(edited.text.size())}), pushedIn));
    return result;
  }

  void bindInBody(const Node &loop, const Lines &lines, std::vector<Edit> &edits) const {
    if (lines.empty())
      return;
    Layout outer = layoutAt(file, loop.header), inner = layoutAt(file, loop.children[0]->span);
    if (inner.indent == outer.indent)
      inner.indent += layout.level;
    std::string text = inner.newline + inner.indent + placed(lines, inner);
    if (loop.braced) {
      // After a comment that shares the brace's line.
      auto lineEnd = unsigned(file.text.find(inner.newline, loop.body.begin));
      bool onlyLineComment =
          lineEnd < loop.children[0]->span.begin &&
          file.textOf({loop.body.begin, lineEnd}).find("/*") == std::string::npos;
      unsigned at = onlyLineComment ? lineEnd : loop.body.begin + 1;
      edits.push_back({at, at, text});
      return;
    }
    edits.push_back({loop.header.end, loop.header.end, " {" + text});
    edits.push_back({loop.body.end, loop.body.end, outer.newline + outer.indent + "}"});
  }

  /// Gives each comment outside the units to the unit on its line, or else to the next one.
  void collectComments() {
    std::string_view text = file.text;
    size_t next = 0;
    for (size_t at = root.span.begin; at < model.region.span().end;) {
      if (next < plan.units.size() && at >= textSpanOf(plan.units[next]).begin) {
        at = std::max<size_t>(at, textSpanOf(plan.units[next++]).end);
        continue;
      }
      std::string_view rest = text.substr(at);
      size_t length = rest.starts_with("//")   ? rest.find_first_of("\r\n")
                      : rest.starts_with("/*") ? rest.find("*/", 2) + 2
                                               : 0;
      if (length > 0) {
        Lines comment = linesOf(file, {unsigned(at), unsigned(at + length)});
        bool trails = next == plan.units.size() ||
                      (next > 0 && text.find('\n', textSpanOf(plan.units[next - 1]).end) > at);
        append(trails ? commentsAfter[next - 1] : commentsBefore[next], comment);
      }
      at += std::max<size_t>(length, 1);
    }
  }

  /// Statements of the old loop's header have no text that could stand alone.
  Lines printHeaderParts(const Nodes &parts, const Code &slot) const {
    Lines lines;
    walk(parts, [&](const Node &node) {
      if (node.inlines || anyNode(node.expr, [](const Expr &e) { return e.op == Op::Call; }))
        throw unknown(node.span, "a call in a loop's header cannot be moved; put it in the body");
      if (node.variable && node.expr)
        lines.push_back(node.variable->declarator + " = " +
                        variables.print(node.expr->operands[1], slot) + ";");
      else if (node.variable || node.expr)
        lines.push_back(
            (node.variable ? node.variable->declarator : variables.print(node.expr, slot)) + ";");
    });
    return lines;
  }

  Lines textOf(int index) {
    const Unit &unit = plan.units[index];
    Nodes nodes = bodyNodesOf(unit);
    if (nodes.empty())
      return {};
    for (const Node *node : {nodes.front(), nodes.back()})
      if (!node->ownsText)
        throw unknown(node->span, "a macro writes this statement together with other code");
    Lines lines = std::exchange(commentsBefore[index], {});
    append(lines, linesOf(file, textSpanOf(unit)));
    Lines after = std::exchange(commentsAfter[index], {});
    if (!after.empty()) {
      lines.back() += " " + after.front();
      lines.insert(lines.end(), after.begin() + 1, after.end());
    }
    // More may follow in the new loop's body than did in the old one's.
    if (continues(nodes)) {
      lines = braced("do", lines, layout);
      lines.back() += " while (0);";
    }
    return lines;
  }

  Lines paste(const Code &slot) {
    const Nodes &nodes = plan.units[slot.slot].nodes;
    auto body = std::ranges::find(nodes, false, &Node::inHeader);
    Lines lines = bindings(slot), text = variables.before(slot);
    append(lines, printHeaderParts({nodes.begin(), body}, slot));
    append(text, textOf(slot.slot));
    Lines ending = printHeaderParts(
        {std::find_if(body, nodes.end(), std::mem_fn(&Node::inHeader)), nodes.end()}, slot);
    Lines last = relevelled(variables.after(slot), layout);
    // The header's statements may write what is kept afterwards, and read what the text hides.
    if (!ending.empty() && variables.keepsValues(slot.slot))
      throw unknown(nodes.back()->span, "this would have to move into the loop's body");
    append(text, last);
    append(lines,
           !ending.empty() || (printer.c89 && !lines.empty()) ? braced("", text, layout) : text);
    append(lines, ending);
    return lines;
  }

  bool needsScope(const Code &slot) const {
    const Nodes &nodes = plan.units[slot.slot].nodes;
    return !bindings(slot).empty() || !variables.before(slot).empty() ||
           std::ranges::any_of(nodes, [](const Node *node) {
             return node->inHeader ||
                    (node->kind == Node::Statement && (node->variable || node->resolved));
           });
  }

  Lines print(const Codes &codes) {
    Lines lines;
    for (const Code &code : codes) {
      if (code.kind == Code::Slot) {
        append(lines, codes.size() > 1 && needsScope(code) ? braced("", paste(code), layout)
                                                           : paste(code));
        continue;
      }
      append(lines, enter(code));
      const Code &first = code.body.front();
      bool plain = code.kind == Code::For && code.body.size() == 1 &&
                   (first.kind == Code::For || (first.kind == Code::Slot && !needsScope(first) &&
                                                plan.units[first.slot].nodes.size() == 1));
      if (!plain)
        lines.back() += " {";
      append(lines, indented(print(code.body), layout.level));
      if (!code.otherwise.empty())
        append(lines, braced("} else", print(code.otherwise), layout));
      else if (!plain)
        lines.emplace_back("}");
      if (opensBlock(code))
        lines.emplace_back("}");
      leave();
    }
    return lines;
  }

  const SourceFile &file;
  const Model &model;
  const Constraints &constraints;
  const LegalPlan &legal;
  const UnitVariables &variables;
  const Plan &plan;
  Printer &printer;
  const Node &root;
  Layout layout;
  /// The variables of the loops that have been entered.
  Variables counting;
  std::map<size_t, Lines> commentsBefore, commentsAfter;
};

} // namespace

NestText writeNest(const SourceFile &file, const Model &model, const Constraints &constraints,
                   const LegalPlan &legal, const UnitVariables &variables, const Codes &loops,
                   Printer &printer) {
  return NestWriter(file, model, constraints, legal, variables, printer).write(loops);
}

} // namespace lw
