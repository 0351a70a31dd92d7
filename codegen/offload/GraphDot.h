// Task graphs in Graphviz's language.
#pragma once

#include "codegen/offload/Commands.h"

namespace lw {

/// One program's graph, under `title`. `id` tells it from the others in the picture.
Lines drawTasks(const DeviceCode &code, const std::string &id, const std::string &title);

} // namespace lw
