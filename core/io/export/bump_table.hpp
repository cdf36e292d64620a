// The bumps as a table for spreadsheets, which a config can read again.
#pragma once

#include "core/io/files/output_file.hpp"
#include "core/setup/design.hpp"

namespace bumpfit {

/// Spherical caps get their radius of curvature, and their focal length if the optics are known.
void write_bump_table(const Design& design, std::span<const Bump> bumps, OutputFile& out);

}  // namespace bumpfit
