// The mesh with its new heights.
#pragma once

#include "core/output/outcome.hpp"
#include "core/support/output_file.hpp"

namespace bumpfit {

/// Moves the job's mesh to the outcome's heights, renews its normals, and writes and finishes its
/// OBJ.
void write_surface(Job& job, const Outcome& outcome, OutputFile& out, Notes& notes);

}  // namespace bumpfit
