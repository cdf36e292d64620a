// The files that a config's `export` asks for.
#pragma once

#include <map>

#include "core/base/node.hpp"
#include "core/inspect/verify.hpp"
#include "core/io/files/output_file.hpp"
#include "core/setup/design.hpp"
#include "core/setup/smooth_top.hpp"
#include "core/setup/spec.hpp"

namespace bumpfit {

/// How to read the file back: the keys of a height loss.
struct HeightmapScale {
  Placement placement;
  double scale = 1;
  double offset = 0;
};

/// They are listed by their names in the output folder.
using OutputFiles = std::map<std::string, OutputFile>;

struct SolidFigures {
  bool is_watertight = false;
  double underside = 0;  ///< This is a coordinate, and the next two are measured from it.
  double thinnest = 0;
  double height = 0;
  double steepest_slope = 0;
  double ball_radius = 0;         ///< A ball of about this radius fits into every hollow.
  std::optional<SmoothTop> step;  ///< The STEP file has this top.
  Vec3 stl_offset{};              ///< Adding this to the STL puts it where the other files are.
};

/// What the report says of them.
struct ExportFigures {
  std::optional<SolidFigures> solid;
  std::optional<HeightmapScale> heightmap;
  Json files = Json::object();
};

/// These files stand for the part, and a run that fails writes none of them.
std::vector<std::string> export_names(const Design& design);
/// Returns the name of each loss's residual, which is empty if it has none.
std::vector<std::string> residual_names(const Design& design);

/// Throws InputError if an export needs a library that is missing, so that no run is wasted.
void require_export_libraries(const Spec& spec);

/// `mesh` has its final heights, and `surface` is its OBJ.
ExportFigures write_exports(const Design& design, const Field& field, const Mesh& mesh,
                            const std::filesystem::path& surface, OutputFiles& files, Notes& notes);

void write_residuals(const Design& design, const Mesh& mesh,
                     const std::optional<Verification>& checked, OutputFiles& files);

}  // namespace bumpfit
