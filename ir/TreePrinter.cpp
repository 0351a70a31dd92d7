#include "ir/TreePrinter.h"
#include "ir/ExprPrinter.h"

namespace lw {
namespace {

ExprPtr withoutWidening(const ExprPtr &whole) {
  return replaceParts(whole, [](const ExprPtr &e) {
    bool widens = e->op == Op::Cast && e->type == IndexType &&
                  holdsAllOf(IndexType, e->operands[0]->type) && !e->operands[0]->type.isReal();
    return widens ? withoutWidening(e->operands[0]) : nullptr;
  });
}

class TreePrinter : ExprPrinter {
public:
  /// Widening to an index changes no value, and would bury every subscript.
  std::string expr(const ExprPtr &whole) const { return ExprPrinter::expr(withoutWidening(whole)); }

  void print(const Nodes &nodes, const std::string &indent) {
    for (const Node *node : nodes) {
      print(node->setup, indent);
      print(*node, indent);
      print(node->finish, indent);
    }
  }

  std::string text;

private:
  std::string nameOf(const Variable *variable) const override {
    return variable->name + (variable->implicit ? "'" : "");
  }

  std::string headerOf(const Node &loop) const {
    std::string counter = nameOf(loop.variable);
    return joined({"for (", counter, " = ", expr(loop.start), "; ", expr(loop.expr), "; ", counter,
                   loop.step > 0 ? " += " : " -= ", std::to_string(std::abs(loop.step)), ")"},
                  "");
  }

  void print(const Node &node, const std::string &indent) {
    auto line = [&](const std::string &words) { text += indent + words + "\n"; };
    switch (node.kind) {
    case Node::Block:
      return print(node.children, indent);
    case Node::Statement:
      if (node.expr)
        line(expr(node.expr) + ";");
      return;
    case Node::Loop:
      line(headerOf(node));
      return print(node.children, indent + "  ");
    case Node::If:
      line("if (" + expr(node.expr) + ")");
      print(*node.children[0], indent + "  ");
      if (!node.children[1]->children.empty())
        line("else");
      return print(*node.children[1], indent + "  ");
    case Node::Opaque:
      line("opaque: " + node.obstacle.message);
      return print(node.children, indent + "  ");
    }
  }
};

} // namespace

std::string toString(const Nodes &nodes) {
  TreePrinter printer;
  printer.print(nodes, "");
  return printer.text;
}

std::string toString(const ExprPtr &expr) {
  return TreePrinter().expr(expr);
}

} // namespace lw
