// Graphviz's language.
#pragma once

#include "codegen/Printer.h"

namespace lw {

/// The attribute that shows these lines exactly as they are.
std::string dotLabel(const Lines &lines);

/// A box around `contents`. `id` tells it from the others in the picture.
Lines dotCluster(const std::string &id, const std::string &title, const Lines &contents);

std::string dotGraph(const std::string &name, const Lines &contents);

} // namespace lw
