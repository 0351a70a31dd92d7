// Moves regions into functions of their own, which are printed from the tree.
#pragma once

#include "codegen/SourceText.h"
#include "polyhedral/Model.h"

namespace lw {

/// A region in the form that shows planners most: simplified statements, scalars renamed apart, and
/// accumulators in place.
struct Outline {
  /// Throws a Refusal if the region cannot be modelled or replaced by a call.
  Outline(const SourceFile &file, const Region &region);
  Outline(const Outline &) = delete;

  std::deque<Node> storage;
  Model model;
  Constraints constraints;
};

struct Rewritten {
  std::vector<Edit> edits;
  /// What was done, and why the rest was left.
  std::vector<Finding> remarks;
};

/// Gathers the edits for the outlined regions of one file.
class OutlinedFile {
public:
  explicit OutlinedFile(const SourceFile &file);

  /// Offers `accept` the largest regions of `code`, and smaller ones where it throws a Refusal.
  /// Each loop that is passed over gets a remark that begins with `left`.
  void search(const std::vector<Region> &code, const std::string &left, const std::string &tag,
              const std::function<void(const Region &)> &accept);

  /// For the region's function. No identifier of the user's starts with it, so suffixes are safe.
  /// Throws a Refusal if the region overlaps another that is outlined.
  std::string nameFor(const Region &region);
  /// Puts `definitions` in front of the region's function, after the pieces of `support`.
  void add(const Region &region, const std::vector<Lines> &support, const Lines &definitions,
           Edit call);

  Rewritten result;

private:
  const SourceFile &file;
  Names names;
  SolverBudgets budgets;
};

} // namespace lw
