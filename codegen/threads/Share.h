// A loop under `omp for` keeps its team. Each thread runs the new code on the very iterations that
// the static schedule gives it, which an empty loop under that schedule finds out:
//
//     #pragma omp for                     #pragma omp for schedule(static) nowait
//     for (i = 0; i < n; i++)      =>     for (i = 0; i < n; i++) { count++; last = i; }
//       ...                               #pragma omp for schedule(static, 1), and the old clauses
//                                         for (each thread)
//                                           if (count > 0) the loop from last - count + 1 to last
//
// So threads need not agree on their guards, and a `nowait` still pairs with the next loop.
#pragma once

#include "codegen/LoopPragma.h"
#include "codegen/SourceText.h"

namespace lw {

/// The normalised region, one loop, over one thread's share. Throws a Refusal if an iteration needs
/// to know how many have come before it.
Region overOwnShare(const Region &region, const LoopPragma &pragma);

/// The user's loop without its pragma, over the share where that is on.
Lines originalOverShare(const SourceFile &file, const Node &loop);
/// `work`, for each thread that has a share. The lines are in the layout's levels, as is the
/// result.
Lines forEachShare(const SourceFile &file, const Node &loop, const LoopPragma &pragma,
                   const Lines &work, const Layout &layout);

} // namespace lw
