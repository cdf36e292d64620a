// Reads and writes meshes, in whichever format a file has or in a given one.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "core/base/errors.hpp"
#include "core/geometry/mesh.hpp"
#include "core/geometry/spline.hpp"
#include "core/io/files/output_file.hpp"

namespace bumpfit {

/// The extension decides or, for a list of points, the header.
bool is_mesh_file(const std::filesystem::path& file);

/// Reads an STL, a PLY, a 3MF, a list of points, or else an OBJ. Throws InputError.
Mesh read_mesh(const std::filesystem::path& file, Notes& notes);

/// Reads a mesh or a point cloud. Anything malformed throws InputError with its line.
Mesh read_obj(const std::filesystem::path& file);

/// A mesh from an OBJ is written by editing its source, so that comments, names, materials,
/// colours and every digit that did not change stay as they were. What changes is the height of
/// the `moved` vertices, the normals, and what refinement added. Heights keep all their bits.
/// Without `up`, all three coordinates may have changed.
void write_obj(const Mesh& mesh, const std::vector<bool>& moved, std::optional<Axis> up,
               OutputFile& out);

/// Reads ASCII, or binary in either byte order, with the vertices' colours, normals and texture
/// coordinates. Throws InputError.
Mesh read_ply(const std::filesystem::path& file, Notes& notes);

/// Writes binary, with positions as doubles. Colours come from the mesh's OBJ source, so it must
/// not have been refined since it was read.
void write_ply(const Mesh& mesh, OutputFile& out);

/// Rounds a vector as an STL stores it.
inline std::array<float, 3> stl_floats(const Vec3& v) {
  return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2])};
}

/// Writes binary, with `offset` taken off every corner and recorded in the header. Its numbers must
/// have at most 12 digits. Every face must be a triangle.
void write_stl(const Mesh& mesh, OutputFile& out, const Vec3& offset = {});

/// Reads binary or ASCII. Corners at the same place become one vertex, in the order in which they
/// first appear. An offset that write_stl() recorded is added back. Throws InputError.
Mesh read_stl(const std::filesystem::path& file);

/// Reads the items of the build, each where its transforms put it, and the unit. An object's name
/// becomes a group. Throws InputError.
Mesh read_3mf(const std::filesystem::path& file);

inline constexpr std::array<std::string_view, 6> kUnitsOf3mf = {
    "micron", "millimeter", "centimeter", "inch", "foot", "meter"};

/// Writes a mesh whose unit is `metres` long, in the nearest unit that 3MF has. Its readers keep
/// floats, so `offset` is taken off every vertex, and the build puts it back. The mesh must have
/// triangles, and no other faces.
void write_3mf(const Mesh& mesh, double metres, const Vec3& offset, OutputFile& out);

/// Tells a table with a point in each row by its extension, its header, or its three columns that
/// run as a scan does. An X3P with absolute axes is such a list too.
bool is_point_list(const std::filesystem::path& file);

/// The mesh has the units that the header states, unless `units` gives them. Throws InputError.
Mesh read_point_list(const std::filesystem::path& file, Notes& notes,
                     std::optional<char> decimal_mark,
                     const std::optional<StatedUnits>& units = {});

/// Writes the solid between the spline and a flat base at the height `underside`, as STEP (ISO
/// 10303, AP214).
void write_step(const SplineSurface& top, double underside, Axis up, const LengthUnit& unit,
                OutputFile& out);

/// Rewrites the `mtllib` lines of the mesh's source, read from `file`, so that an export in
/// `folder` finds its material files. Any other name stays, with a remark. Returns, by
/// name, the copies of the materials to put into the folder for those whose path other programs
/// would misread.
std::map<std::string, std::string> relink_materials(Mesh& mesh, const std::filesystem::path& file,
                                                    const std::filesystem::path& folder,
                                                    Notes& notes);

}  // namespace bumpfit
