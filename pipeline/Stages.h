// `--show-stage`: what each stage of the pipeline hands to the next, as text.
#pragma once

#include "codegen/kernels/KernelLowering.h"

namespace lw {

/// In their order.
enum class Stage { Tree, Normalized, Prepared, Model, Dependences, Plan, Code };
inline constexpr std::array StageNames{"tree",        "normalized", "prepared", "model",
                                       "dependences", "plan",       "code"};

/// Printing counts against no budget. A log that is made without arguments shows nothing.
class StageLog {
public:
  StageLog() = default;
  /// Appends to `out` at once, so that a later fault loses nothing.
  StageLog(std::set<Stage> wanted, std::string path, std::string &out)
      : wanted(std::move(wanted)), path(std::move(path)), out(&out) {}

  /// For Tree, Normalized and Prepared.
  void show(Stage stage, const Region &region) const;
  void show(const Model &model) const;
  void show(const Model &model, const Constraints &constraints) const;
  /// `title` says whose plan it is, or what became of it.
  void show(const Model &model, const Plan &plan, const std::string &title) const;
  /// Loops with a Slot for each of the plan's units.
  void show(const Model &model, const Plan &plan, const Codes &loops) const;
  void show(const Model &model, const DeviceProgram &program) const;
  /// In the place of a plan.
  void showNoPlan(const Model &model, const std::string &why) const;

private:
  void add(Stage stage, const Region &region, const std::string &title,
           const std::function<std::string()> &text) const;

  std::set<Stage> wanted;
  std::string path;
  std::string *out = nullptr;
};

/// Such as "for a GPU".
const char *titleOf(Device device);

} // namespace lw
