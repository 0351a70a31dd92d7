// Finds the rows in subscripts such as `i*n + j`.
#pragma once

#include "analyzer/AffineReader.h"

namespace lw {

/// For all references to one array of one dimension: sets its shape and their subscripts, and
/// records what that assumes. False if it has no rows.
bool splitFlatSubscripts(Model &model, AffineReader &reader,
                         const std::vector<Reference *> &references);

/// The instances whose subscript is not within 0 and `extent` - 1.
isl::set outsideRow(const Reference &reference, const isl::pw_aff &subscript,
                    const isl::pw_aff &extent);

/// Moves each instance whose subscript `at` runs out of its row to the row that it reaches, and
/// tells whether that is always a near one. No code can be generated from the pieces that this
/// gives, so it is only for lenient readings.
bool spillIntoNearRow(const Model &model, AffineReader &reader, const Reference &reference,
                      std::vector<isl::pw_aff> &parts, size_t at);

} // namespace lw
