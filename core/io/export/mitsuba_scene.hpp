// A caustic's set-up as a scene for Mitsuba 3, in the mesh's coordinates.
#pragma once

#include "core/io/export/solid_files.hpp"

namespace bumpfit {

/// Returns the names of the files for entry `index` of a design's losses, which has optics.
std::vector<std::string> scene_names(const Design& design, std::size_t index);

/// Writes that scene and, for a lens, the mask of a stop under it. The stop passes only the light
/// that reaches the top.
void write_scene(const Design& design, std::size_t index, const Surface& top, double underside,
                 OutputFiles& files);

}  // namespace bumpfit
