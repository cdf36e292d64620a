// The closed part, in each format that a config asks for, and the sheet that goes with it.
#pragma once

#include "core/io/export/exports.hpp"

namespace bumpfit {

inline constexpr const char* kSolidStl = "solid.stl";
inline constexpr const char* kSolidObj = "solid.obj";
inline constexpr const char* kSolid3mf = "solid.3mf";
inline constexpr const char* kSolidStep = "solid.step";
inline constexpr const char* kPartSheet = "part.md";

/// The sheet is not among them.
std::vector<std::string> solid_names(const SolidSpec& solid);

/// Writes the solids, and any scenes that refer to them. `mesh` has the field's heights.
SolidFigures write_solid(const Design& design, const Field& field, const Mesh& mesh,
                         OutputFiles& files, Notes& notes);

/// Writes a part under mesh.wrap as it is or, if it is open and has a thickness, as a shell.
SolidFigures write_wrapped_solid(const Design& design, const Mesh& mesh, OutputFiles& files,
                                 Notes& notes);

/// Returns the text of the sheet, in Markdown.
std::string part_sheet(const Design& design, const SolidFigures& solid,
                       const std::optional<Verification>& checked);

}  // namespace bumpfit
