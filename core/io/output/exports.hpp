// The files that a config's `export` asks for.
#pragma once

#include <map>

#include "core/design/design.hpp"
#include "core/design/spec.hpp"
#include "core/design/verify.hpp"
#include "core/io/files/output_file.hpp"

namespace bumpfit {

/// How to read the file back: the keys of a height loss.
struct HeightmapScale {
  Placement placement;
  double scale = 1;
  double offset = 0;
};

/// They are listed by their names in the output folder.
using OutputFiles = std::map<std::string, OutputFile>;

/// What the report says of them.
struct ExportFigures {
  std::optional<bool> solid_is_watertight;
  double solid_thinnest = 0;
  std::optional<HeightmapScale> heightmap;
};

std::vector<std::string> export_names(const Design& design);

/// `mesh` has its final heights, and `surface` is its OBJ.
ExportFigures write_exports(const Design& design, const Mesh& mesh,
                            const std::filesystem::path& surface, OutputFiles& files, Notes& notes);

void write_residuals(const Design& design, const Mesh& mesh,
                     const std::optional<Verification>& checked, OutputFiles& files);

/// Warns of the exports of an earlier run that this one does not replace.
void warn_of_stale_exports(const std::filesystem::path& folder, const OutputFiles& files,
                           Notes& notes);

}  // namespace bumpfit
