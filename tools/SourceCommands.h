// `deps` and the rewrites, from their options to their output. Other commands share some options.
#pragma once

#include "tools/Batch.h"
#include "tools/Options.h"
#include "tools/Output.h"

namespace lw {

/// Those after `--`.
using Flags = std::optional<std::vector<std::string>>;

ExitStatus runOnSources(const Options &options, const Flags &flags, InputLog &inputs);

RewriteRequest rewriteFor(const Options &options);
/// As for findProfile.
std::string profileFor(const Options &options);
std::optional<std::string> headerFilterOf(const Options &options);
std::set<Stage> stagesFor(const Options &options);
/// Each file once, since two threads must not replace the same one.
std::vector<std::string> filesFor(const Options &options);
CommandFrame transformCommand(const Options &options, const std::string &path, const Flags &flags);

} // namespace lw
