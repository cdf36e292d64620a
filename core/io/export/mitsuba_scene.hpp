// A caustic's set-up as a scene for Mitsuba 3, in the mesh's coordinates.
#pragma once

#include "core/optics/bench.hpp"
#include "core/setup/design.hpp"

namespace bumpfit {

/// A file of a scene for another renderer, as text or as a picture from 0 to 1.
struct SceneFile {
  std::string name;
  std::variant<std::string, Raster> content;
};

/// Returns the names of the files for entry `index` of a design's losses, which has optics.
std::vector<std::string> scene_names(const Design& design, std::size_t index);

/// `names` are those of the scene and, for a lens, of the mask of a stop under it. The stop passes
/// only the light that reaches the top.
std::vector<SceneFile> mitsuba_scene(const OpticalBench& bench, const Surface& surface,
                                     double underside, Axis up, const std::string& solid_name,
                                     const std::vector<std::string>& names);

}  // namespace bumpfit
